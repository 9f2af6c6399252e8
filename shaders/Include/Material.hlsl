// Evaluates a textured material as BSDF lobes. The equations match the built-in engine's surface model.
#ifndef FOGTOWN_MATERIAL
#define FOGTOWN_MATERIAL

#include "Vertex.hlsl"

#define MIRROR_ROUGHNESS 0.25
#define CLEARCOAT_REFLECTANCE 0.04
#define WATER_REFLECTANCE 0.02
#define DAMP_SURFACE_ALPHA 0.13

float _Roughness, _Metallic, _Reflectance, _Clearcoat, _Translucency, _Lamp, _Tinted, _StainScale;
float _HasNormalMap, _HasWetnessMap, _HasEmissionMap;
float4 _EmissionNits;
sampler2D _ColorMap;
sampler2D _EmissionMap;
sampler2D _MetallicRoughnessMap;
sampler2D _NormalMap;
sampler2D _StainMap;
sampler2D _WetnessMap;

float4 _FogtownTint;
float _FogtownExposure;

struct Surface
{
    float3 position, direction; // the hit point, and the direction of the camera ray
    float3 faceNormal, normal;
    float3 diffuse, translucent, glossyAlbedo, mirror, transmitted; // the albedo of each lobe
    float3 emission;
    float3 f0; // the glossy lobe's reflectance at normal incidence
    float roughness;
    float mirrorAlpha; // the GGX alpha of the mirror lobe, where that is a water film
};

float3 SafeNormalize(float3 v)
{
    return v * rsqrt(max(dot(v, v), 1e-30));
}

Surface SplitIntoLobes(Surface s, float3 color, float metallic, float wetness)
{
    float schlickWeight = pow(1 - clamp(-dot(s.direction, s.normal), 0.02, 0.9999), 5), gloss = 1 - s.roughness;
    float3 f90 = min(50 * max(_Reflectance, metallic), 1);
    float isMirror = step(s.roughness, MIRROR_ROUGHNESS);
    s.f0 = lerp(_Reflectance.xxx, color, metallic);
    s.mirror = isMirror * lerp(s.f0, f90, schlickWeight);
    s.glossyAlbedo = (1 - isMirror) * lerp(s.f0, f90, schlickWeight * (0.04 + gloss * gloss)) * (0.6 + 0.4 * gloss);
    s.f0 *= 1 - isMirror;
    float waterReflectance = lerp(WATER_REFLECTANCE, 1, schlickWeight * (0.3 + 0.7 * wetness));
    float coat = lerp(_Clearcoat * lerp(CLEARCOAT_REFLECTANCE, 1, schlickWeight), waterReflectance, _HasWetnessMap);
    float3 baseAlbedo = color * (1 - metallic) * (1 - s.mirror - s.glossyAlbedo) * (1 - coat);
    // Water replaces the glossy lobe, and its surface stays rough until the film is deep enough to be flat.
    s.mirrorAlpha = _HasWetnessMap * DAMP_SURFACE_ALPHA * max(1 - 1.1 * wetness, 0);
    s.f0 *= 1 - _HasWetnessMap;
    s.glossyAlbedo *= (1 - coat) * (1 - _HasWetnessMap);
    s.mirror += (1 - s.mirror) * coat;
    s.transmitted = baseAlbedo * _Transmission;
    s.translucent = (baseAlbedo - s.transmitted) * _Translucency;
    s.diffuse = baseAlbedo - s.transmitted - s.translucent;
    return s;
}

// `offset` is relative to the camera, which keeps its derivatives precise.
Surface EvaluateSurface(float3 offset, float3 normal, float3 vertexColor, float2 uv)
{
    Surface s = (Surface)0;
    s.position = _WorldSpaceCameraPos + offset;
    s.direction = SafeNormalize(offset);
    float3 positionDx = ddx(offset), positionDy = ddy(offset);
    float3 planeNormal = SafeNormalize(cross(positionDx, positionDy));
    s.faceNormal = dot(planeNormal, s.direction) < 0 ? planeNormal : -planeNormal;
    s.normal = SafeNormalize(dot(normal, s.faceNormal) < 0 ? -normal : normal);

    float3 gradientX = cross(positionDy, planeNormal), gradientY = cross(planeNormal, positionDx);
    float3 tangent = SafeNormalize(gradientX * ddx(uv.x) + gradientY * ddy(uv.x));
    float3 bitangent = SafeNormalize(gradientX * ddx(uv.y) + gradientY * ddy(uv.y));
    float3 tangentNormal = lerp(float3(0, 0, 1), tex2D(_NormalMap, uv).xyz * 2 - 1, _HasNormalMap);
    float wetness = tex2D(_WetnessMap, uv * _StainScale).r * _HasWetnessMap;
    tangentNormal.xy *= 1 - wetness;
    s.normal = SafeNormalize(s.normal * tangentNormal.z + tangent * tangentNormal.x + bitangent * tangentNormal.y);

    float3 texel = tex2D(_ColorMap, uv).rgb;
    float3 color = vertexColor * _Color.rgb * texel * tex2D(_StainMap, uv * _StainScale).rgb;
    color *= lerp(float3(1, 1, 1), _FogtownTint.rgb, _Tinted);
    bool isLampOn = _Lamp == 0 || ((uint)_Lamp & (uint)_FogtownState.x) != 0;
    s.emission = lerp(texel, tex2D(_EmissionMap, uv).rgb, _HasEmissionMap);
    s.emission *= _EmissionNits.rgb * (isLampOn ? _FogtownExposure : 0);
    float3 metallicRoughness = tex2D(_MetallicRoughnessMap, uv).rgb;
    s.roughness = _Roughness * metallicRoughness.g;
    return SplitIntoLobes(s, color, _Metallic * metallicRoughness.b, wetness);
}

#endif
