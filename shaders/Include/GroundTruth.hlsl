// The replacement-shader passes that render the ground truth.
#ifndef FOGTOWN_GROUND_TRUTH
#define FOGTOWN_GROUND_TRUTH

#include "Vertex.hlsl"

float4 _FogtownIds; // per instance: x is the slot, yz weight the vertex's triangle index and class, w is added
float4 _FogtownGrid; // fx, fy, cx and cy, with the origin at the bottom left corner

// Properties of Unity's alpha-tested materials, in user scenes.
sampler2D _MainTex;
float4 _MainTex_ST;
float _Cutoff, _FogtownCutsOut;

struct GroundTruthVaryings
{
    float4 pos : SV_POSITION;
    float3 view : TEXCOORD0;
    float2 uv : TEXCOORD1;
    nointerpolation float2 ids : TEXCOORD2;
};

GroundTruthVaryings GroundTruthVertex(VertexInput attributes)
{
    VertexInput v = ApplySkinning(attributes);
    GroundTruthVaryings o;
    o.pos = ComputeClipPosition(v);
    o.view = UnityObjectToViewPos(v.vertex.xyz);
    o.uv = v.uv;
    o.ids = float2(_FogtownIds.x + 1, dot(v.triangleIds, _FogtownIds.yz) + _FogtownIds.w);
    return o;
}

void ClipAnyAlpha(float2 uv)
{
    float alpha = tex2D(_MainTex, uv * _MainTex_ST.xy + _MainTex_ST.zw).a * _Color.a;
    clip(_FogtownCutsOut > 0 ? alpha - _Cutoff : 1);
    ClipAlphaMap(uv);
}

// GPUs snap vertices to 1/256 of a pixel, so a sample is slightly off its pixel's centre. On a road two kilometres
// away that is 0.3% of depth. This factor moves the sample within its triangle's plane to the pixel centre.
float ComputeDepthCorrection(float3 view)
{
    float3 normal = cross(ddx(view), ddy(view));
    float2 centre = floor(view.xy / -view.z * _FogtownGrid.xy + _FogtownGrid.zw) + 0.5;
    float3 ray = float3((centre - _FogtownGrid.zw) / _FogtownGrid.xy, -1) * -view.z;
    float normalDotRay = dot(normal, ray), planeOffset = dot(normal, view - ray);
    return abs(planeOffset) < 0.05 * abs(normalDotRay) ? 1 + planeOffset / normalDotRay : 1;
}

// Linear01Depth is z over the far plane, whether the depth buffer is reversed or not.
float4 DepthFragment(GroundTruthVaryings i) : SV_Target
{
    float metres = Linear01Depth(i.pos.z) * _ProjectionParams.z * ComputeDepthCorrection(i.view);
    ClipAnyAlpha(i.uv);
    return float4(metres, 0, 0, 1);
}

// The sky-mask camera clears to white.
float4 MaskFragment(GroundTruthVaryings i) : SV_Target
{
    ClipAnyAlpha(i.uv);
    return float4(0, 0, 0, 1);
}

float4 IdsFragment(GroundTruthVaryings i) : SV_Target
{
    ClipAnyAlpha(i.uv);
    return float4(i.ids, 0, 1);
}

// For the orthographic sky views. Glass does not occlude sky light.
float4 SkyDistanceFragment(GroundTruthVaryings i) : SV_Target
{
    ClipAnyAlpha(i.uv);
    clip(-_Transmission);
    return float4(-i.view.z, 0, 0, 1);
}

#endif
