// The pass of Surface.shader that renders shadow maps, and the depth texture for Unity's screen-space shadows.
#ifndef FOGTOWN_SHADOW_CASTER
#define FOGTOWN_SHADOW_CASTER

#include "Vertex.hlsl"

struct ShadowVaryings
{
    V2F_SHADOW_CASTER;
    float2 uv : TEXCOORD1;
};

ShadowVaryings ShadowCasterVertex(VertexInput attributes)
{
    VertexInput v = ApplySkinning(attributes);
    ShadowVaryings o;
    TRANSFER_SHADOW_CASTER_NORMALOFFSET(o)
    o.uv = v.uv;
    return o;
}

float4 ShadowCasterFragment(ShadowVaryings i) : SV_Target
{
    ClipAlphaMap(i.uv);
    clip(-_Transmission); // glass casts no shadow
    SHADOW_CASTER_FRAGMENT(i)
}

#endif
