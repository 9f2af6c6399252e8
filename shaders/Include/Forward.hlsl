// The forward lighting passes of Surface.shader. The equations match the built-in engine's direct lighting.
#ifndef FOGTOWN_FORWARD
#define FOGTOWN_FORWARD

#include "Material.hlsl"
#include "SkyLighting.hlsl"
#include "UnityLightingCommon.cginc"
#include "AutoLight.cginc"

// A narrower highlight would be undersampled, and would flicker.
#define MIN_SPECULAR_ALPHA 0.04
#define MAX_HALF_FLOAT 65000

float _FogtownLights;

struct LitVaryings
{
    float4 pos : SV_POSITION;
    float3 offset : TEXCOORD0;
    float3 normal : TEXCOORD1;
    float3 vertexColor : TEXCOORD2;
    float2 uv : TEXCOORD3;
    UNITY_SHADOW_COORDS(4)
};

// Unity's macros expect the names `v` and `pos`.
LitVaryings LitVertex(VertexInput attributes)
{
    VertexInput v = ApplySkinning(attributes);
    LitVaryings o = (LitVaryings)0;
    o.pos = ComputeClipPosition(v);
    o.offset = mul(unity_ObjectToWorld, float4(v.vertex.xyz, 1)).xyz - _WorldSpaceCameraPos;
    o.normal = mul(unity_ObjectToWorld, float4(v.normal, 0)).xyz;
    o.vertexColor = v.color.rgb;
    o.uv = v.uv;
    UNITY_TRANSFER_SHADOW(o, v.uv);
    return o;
}

// GGX's distribution times Hammon's approximation of Smith's visibility term.
float EvaluateGgx(float alpha, float nDotH, float nDotL, float nDotV)
{
    float distributionRoot = alpha / (nDotH * nDotH * (alpha * alpha - 1) + 1), twoCosineProduct = 2 * nDotL * nDotV;
    return distributionRoot * distributionRoot * 0.5 / UNITY_PI
        / (twoCosineProduct + (nDotL + nDotV - twoCosineProduct) * alpha);
}

// The BSDF times the cosine: outgoing radiance per unit irradiance from a light of angular radius `radius`.
float3 EvaluateBsdf(Surface s, float3 toLight, float radius)
{
    float nDotL = dot(s.normal, toLight);
    if (nDotL <= 0 || dot(s.faceNormal, toLight) <= 0) return s.translucent / UNITY_PI * max(-nDotL, 0);
    float3 halfVector = SafeNormalize(toLight - s.direction);
    float nDotV = max(-dot(s.normal, s.direction), 0.02), nDotH = saturate(dot(s.normal, halfVector));
    float3 fresnel = lerp(s.f0, min(50 * s.f0.ggg, 1), pow(1 - min(dot(halfVector, toLight), 0.9999), 5));
    float3 glossy = fresnel * EvaluateGgx(max(max(s.roughness * s.roughness, 0.5 * radius), 1e-3), nDotH, nDotL, nDotV);
    float3 specular =
        s.mirror * EvaluateGgx(max(max(0.5 * radius, s.mirrorAlpha), MIN_SPECULAR_ALPHA), nDotH, nDotL, nDotV);
    return (s.diffuse / UNITY_PI + glossy + specular) * nDotL;
}

float3 ComputeSkyLighting(Surface s, float2 pixel)
{
    float3 reflected = reflect(s.direction, s.normal);
    reflected -= s.faceNormal * 2 * min(dot(reflected, s.faceNormal), 0);
    float3 lobeAxis = SafeNormalize(lerp(reflected, s.normal, s.roughness * s.roughness));
    float2 visibility = ComputeSkyVisibility(s.position, s.faceNormal, s.normal, reflected, pixel);
    float3 ambient = s.diffuse * SampleAmbientCube(s.normal) + s.translucent * SampleAmbientCube(-s.normal)
        + s.glossyAlbedo * SampleAmbientCube(lobeAxis);
    return visibility.x * ambient + visibility.y * s.mirror * SampleSkyRadiance(reflected);
}

// Street lamps and headlights, as in pycontrol/world/lights.py. They cast no shadows.
float3 ComputeLampLighting(Surface s)
{
    float3 total = float3(0, 0, 0);
    for (int light = 0; light < (int)_FogtownLights; light++)
    {
        float4 lightPosition = FetchTableTexel(3 * light), axis = FetchTableTexel(3 * light + 1);
        float3 offset = lightPosition.xyz - s.position, toLight = SafeNormalize(offset);
        float coneFactor = saturate((-dot(toLight, axis.xyz) - axis.w) / (lightPosition.w - axis.w));
        float falloff = coneFactor * coneFactor / max(dot(offset, offset), 0.01);
        if (coneFactor > 0) total += FetchTableTexel(3 * light + 2).rgb * falloff * EvaluateBsdf(s, toLight, 0);
    }
    return total;
}

// The Unity light of this pass. Its colour is irradiance divided by pi.
float3 ComputePassLighting(Surface s, float attenuation)
{
    float3 toLight = SafeNormalize(UnityWorldSpaceLightDir(s.position));
    return _LightColor0.rgb * UNITY_PI * attenuation * EvaluateBsdf(s, toLight, _FogtownSunRadius);
}

// Alpha is the transmittance of glass: the fraction of the background that is blended in.
float4 BaseFragment(LitVaryings i) : SV_Target
{
    Surface s = EvaluateSurface(i.offset, i.normal, i.vertexColor, i.uv);
    ClipAlphaMap(i.uv);
    UNITY_LIGHT_ATTENUATION(sunAttenuation, i, s.position);
    float3 color =
        s.emission + ComputeSkyLighting(s, i.pos.xy) + ComputePassLighting(s, sunAttenuation) + ComputeLampLighting(s);
    return float4(clamp(color, 0, MAX_HALF_FLOAT), dot(s.transmitted, float3(0.2126, 0.7152, 0.0722)));
}

// For lights that users add to a saved city.
float4 AddFragment(LitVaryings i) : SV_Target
{
    Surface s = EvaluateSurface(i.offset, i.normal, i.vertexColor, i.uv);
    ClipAlphaMap(i.uv);
    UNITY_LIGHT_ATTENUATION(attenuation, i, s.position);
    return float4(clamp(ComputePassLighting(s, attenuation), 0, MAX_HALF_FLOAT), 0);
}

#endif
