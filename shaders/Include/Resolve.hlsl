// Averages a pixel's samples, and splits them into a near and a far layer, so that each gets its own fog.
// It matches the built-in engine's resolve pass, which documents the constants.
#ifndef FOGTOWN_RESOLVE
#define FOGTOWN_RESOLVE

#include "UnityCG.cginc"

#define EDGE_DEPTH_RATIO 1.04
#define FOG_SCALE_METRES 100
#define OPAQUE_FOG_METRES 600
#define SKY_METRES 1e30

sampler2D_float _MainTex;
sampler2D_float _SupersampledDepth;
float4 _SampleGrid; // xy: the size of a sample in uv; z: samples per pixel along each axis

struct ResolveVaryings
{
    float4 pos : SV_POSITION;
    float2 uv : TEXCOORD0;
};

struct ResolvedPixel
{
    float3 radiance, nearRadiance;
    float nearCoverage; // 0 where there is no edge
    float nearDepth, farDepth; // 0 for sky
};

ResolveVaryings ResolveVertex(float4 vertex : POSITION, float2 uv : TEXCOORD0)
{
    ResolveVaryings o;
    o.pos = UnityObjectToClipPos(vertex.xyz);
    o.uv = uv;
    return o;
}

// Returns colour and depth. Samples are symmetric about the centre, so the row order does not matter.
float4 FetchSample(float2 centre, uint index)
{
    uint samplesPerAxis = (uint)_SampleGrid.z;
    float4 sampleUv = float4(
        centre + (float2(index % samplesPerAxis, index / samplesPerAxis) + 0.5 - 0.5 * _SampleGrid.z)
            * _SampleGrid.xy, 0, 0);
    float depth = tex2Dlod(_SupersampledDepth, sampleUv).r;
    return float4(tex2Dlod(_MainTex, sampleUv).rgb, depth == 0 ? SKY_METRES : depth);
}

ResolvedPixel ResolvePixel(float2 centre)
{
    uint count = (uint)(_SampleGrid.z * _SampleGrid.z);
    ResolvedPixel p = (ResolvedPixel)0;
    float nearest = SKY_METRES, farthest = 0;
    for (uint sampleIndex = 0; sampleIndex < count; sampleIndex++)
    {
        float4 colorDepth = FetchSample(centre, sampleIndex);
        p.radiance += colorDepth.rgb / count;
        nearest = min(nearest, colorDepth.w);
        farthest = max(farthest, colorDepth.w);
    }
    if (farthest > nearest * EDGE_DEPTH_RATIO)
    {
        float splitDepth = sqrt(nearest * min(farthest, max(OPAQUE_FOG_METRES, 2 * nearest)));
        float nearCount = 0, nearInverseDepth = 0, farInverseDepth = 0;
        for (uint splitIndex = 0; splitIndex < count; splitIndex++)
        {
            float4 splitSample = FetchSample(centre, splitIndex);
            float isNear = step(splitSample.w, splitDepth), inverseDepth = 1 / (splitSample.w + FOG_SCALE_METRES);
            p.nearRadiance += isNear * splitSample.rgb / count;
            nearCount += isNear;
            nearInverseDepth += isNear * inverseDepth;
            farInverseDepth += (1 - isNear) * inverseDepth;
        }
        p.nearCoverage = nearCount / count;
        p.nearDepth = nearCount / nearInverseDepth - FOG_SCALE_METRES;
        p.farDepth = farInverseDepth < 1e-20 ? 0 : (count - nearCount) / farInverseDepth - FOG_SCALE_METRES;
    }
    return p;
}

float4 RadianceFragment(ResolveVaryings i) : SV_Target
{
    ResolvedPixel p = ResolvePixel(i.uv);
    return float4(p.radiance, p.nearCoverage);
}

float4 NearLayerFragment(ResolveVaryings i) : SV_Target
{
    ResolvedPixel p = ResolvePixel(i.uv);
    return float4(p.nearRadiance, p.nearDepth);
}

float4 FarDepthFragment(ResolveVaryings i) : SV_Target
{
    return float4(ResolvePixel(i.uv).farDepth, 0, 0, 1);
}

#endif
