// Sky radiance and sky occlusion. Directions are in Unity's axes, with y up.
#ifndef FOGTOWN_SKY_LIGHTING
#define FOGTOWN_SKY_LIGHTING

#include "UnityCG.cginc"

#define VIEWS_PER_ROW 4
#define VIEW_COUNT 16
// The sky visibility of a point outside the sky views: that of a typical street.
#define DEFAULT_VISIBILITY 0.7
// Occluders are lit too, and reflect about this fraction of the sky light that they block.
#define BOUNCE_FRACTION 0.24
#define NORMAL_BIAS_METRES 0.1
#define BLUR_METRES 0.35

sampler2D_float _FogtownSky;
float4 _FogtownGround;
float4 _FogtownAmbient[6];
float4 _FogtownSunAxis;
float4 _FogtownSun; // irradiance divided by pi, as for Unity's lights
float _FogtownSunRadius;
float _FogtownSkyShown;

sampler2D_float _FogtownSkyViews;
float4 _FogtownSkyPlanes[3 * VIEW_COUNT];
float _FogtownHasSkyViews;

float3 SampleSkyRadiance(float3 direction)
{
    float2 uv = direction.xz / (1 + abs(direction.y)) * 0.5 + 0.5;
    return lerp(_FogtownGround.rgb, tex2Dlod(_FogtownSky, float4(uv, 0, 0)).rgb, step(0, direction.y));
}

// The sun is a Gaussian lobe whose integral is the sun's irradiance.
float3 ComputeVisibleSky(float3 direction)
{
    float3 offset = direction + _FogtownSunAxis.xyz;
    float sharpness = 2 / (_FogtownSunRadius * _FogtownSunRadius);
    float3 sun = _FogtownSun.rgb * sharpness * exp(-sharpness * dot(offset, offset));
    return SampleSkyRadiance(direction) * _FogtownSkyShown + sun;
}

// Samples the ambient cube: the radiance of an unoccluded white surface, without direct sunlight.
float3 SampleAmbientCube(float3 normal)
{
    float3 positiveWeight = max(normal, 0) * normal, negativeWeight = min(normal, 0) * normal;
    return (_FogtownAmbient[0] * positiveWeight.x + _FogtownAmbient[1] * positiveWeight.y
        + _FogtownAmbient[2] * positiveWeight.z + _FogtownAmbient[3] * negativeWeight.x
        + _FogtownAmbient[4] * negativeWeight.y + _FogtownAmbient[5] * negativeWeight.z).rgb;
}

// The fraction of sky light that arrives around the normal (x) and around the reflected ray (y).
float2 ComputeSkyVisibility(float3 position, float3 faceNormal, float3 normal, float3 reflected, float2 pixel)
{
    if (_FogtownHasSkyViews == 0) return float2(DEFAULT_VISIBILITY, DEFAULT_VISIBILITY);
    float3 tangent = normalize(cross(faceNormal, abs(faceNormal.y) < 0.9 ? float3(0, 1, 0) : float3(1, 0, 0)));
    float3 bitangent = cross(faceNormal, tangent);
    // Each of a pixel's nine samples uses a different jitter, which blurs the hard edges of each view.
    float phase = (fmod(floor(pixel.x), 3) + 3 * fmod(floor(pixel.y), 3)) * 2.399963;
    float2 visibleWeight = float2(DEFAULT_VISIBILITY, DEFAULT_VISIBILITY) * 1e-4, totalWeight = float2(1e-4, 1e-4);
    for (int view = 0; view < VIEW_COUNT; view++)
    {
        float angle = phase + view * 1.1, radius = BLUR_METRES * sqrt(frac(phase * 1.7 + view * 0.618034));
        float4 probe = float4(
            position + faceNormal * NORMAL_BIAS_METRES + (tangent * cos(angle) + bitangent * sin(angle)) * radius, 1);
        float2 uv = float2(dot(_FogtownSkyPlanes[3 * view], probe), dot(_FogtownSkyPlanes[3 * view + 1], probe));
        float2 tile = float2(view % VIEWS_PER_ROW, view / VIEWS_PER_ROW);
        float nearest = tex2Dlod(_FogtownSkyViews, float4((tile + saturate(uv)) / VIEWS_PER_ROW, 0, 0)).r;
        float4 distancePlane = _FogtownSkyPlanes[3 * view + 2];
        float isVisible = nearest == 0 || nearest > dot(distancePlane, probe) - 0.05 ? 1 : 0;
        float borderFade = saturate(5 - 10 * max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
        float2 weight = max(float2(dot(normal, -distancePlane.xyz), dot(reflected, -distancePlane.xyz)), 0);
        weight.y = pow(weight.y, 8);
        visibleWeight += weight * lerp(DEFAULT_VISIBILITY, isVisible, borderFade);
        totalWeight += weight;
    }
    return BOUNCE_FRACTION + (1 - BOUNCE_FRACTION) * visibleWeight / totalWeight;
}

#endif
