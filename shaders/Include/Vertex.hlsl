// Vertex processing and alpha testing shared by all scene passes, so that they rasterise the same pixels.
#ifndef FOGTOWN_VERTEX
#define FOGTOWN_VERTEX

#include "UnityCG.cginc"

#define TABLE_WIDTH 1024

sampler2D_float _FogtownTable; // three texels per light, then three per bone
float _FogtownTableRows;
float4 _FogtownState; // per instance: x is the lamp bit mask, y the first bone's texel index plus one

sampler2D _AlphaMap;
float4 _AlphaMap_TexelSize;
float4 _Color;
float _HasAlphaMap, _Transmission;

struct VertexInput
{
    float4 vertex : POSITION;
    float3 normal : NORMAL;
    float4 color : COLOR;
    float2 uv : TEXCOORD0;
    float2 triangleIds : TEXCOORD3; // the triangle's index and class
    float4 joints : TEXCOORD4;
    float4 extraJoints : TEXCOORD5;
    float4 weights : TEXCOORD6;
    float4 extraWeights : TEXCOORD7;
};

float4 FetchTableTexel(float index)
{
    float row = floor(index / TABLE_WIDTH);
    float2 texelCentre = float2(index - row * TABLE_WIDTH, row) + 0.5;
    return tex2Dlod(_FogtownTable, float4(texelCentre / float2(TABLE_WIDTH, _FogtownTableRows), 0, 0));
}

float4 BlendFourBoneRows(float4 joints, float4 weights, float row)
{
    float4 texels = _FogtownState.y - 1 + 3 * joints + row;
    return FetchTableTexel(texels.x) * weights.x + FetchTableTexel(texels.y) * weights.y
        + FetchTableTexel(texels.z) * weights.z + FetchTableTexel(texels.w) * weights.w;
}

float4 BlendBoneRow(VertexInput v, float row)
{
    return BlendFourBoneRows(v.joints, v.weights, row) + BlendFourBoneRows(v.extraJoints, v.extraWeights, row);
}

// Linear blend skinning with the controller's matrices, so that its flow labels match the rendered pixels.
VertexInput ApplySkinning(VertexInput v)
{
    if (_FogtownState.y > 0)
    {
        float4 x = BlendBoneRow(v, 0), y = BlendBoneRow(v, 1), z = BlendBoneRow(v, 2);
        float4 restPosition = float4(v.vertex.xyz, 1);
        v.vertex = float4(dot(x, restPosition), dot(y, restPosition), dot(z, restPosition), 1);
        v.normal = float3(dot(x.xyz, v.normal), dot(y.xyz, v.normal), dot(z.xyz, v.normal));
    }
    return v;
}

// Via view space: far from the origin, a single model-view-projection matrix rounds z and w inconsistently.
float4 ComputeClipPosition(VertexInput v)
{
    return UnityViewToClipPos(UnityObjectToViewPos(v.vertex.xyz));
}

// Nearest-texel lookup, unfiltered, so that a cut-out is the same at any distance and in every pass.
void ClipAlphaMap(float2 uv)
{
    float2 centre = (floor(uv * _AlphaMap_TexelSize.zw) + 0.5) * _AlphaMap_TexelSize.xy;
    clip(_HasAlphaMap > 0 ? tex2Dlod(_AlphaMap, float4(centre, 0, 0)).r - 0.5 : 1);
}

#endif
