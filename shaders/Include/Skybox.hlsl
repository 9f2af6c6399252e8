// The skybox.
#ifndef FOGTOWN_SKYBOX
#define FOGTOWN_SKYBOX

#include "SkyLighting.hlsl"

struct SkyVaryings
{
    float4 pos : SV_POSITION;
    float3 direction : TEXCOORD0;
};

SkyVaryings SkyVertex(float4 vertex : POSITION)
{
    SkyVaryings o;
    o.pos = UnityObjectToClipPos(vertex.xyz);
    o.direction = vertex.xyz;
    return o;
}

float4 SkyFragment(SkyVaryings i) : SV_Target
{
    return float4(min(ComputeVisibleSky(normalize(i.direction)), 65000), 1);
}

#endif
