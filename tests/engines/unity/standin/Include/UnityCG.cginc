// The subset of Unity's UnityCG.cginc that fogtown's shaders use, written from its documented behaviour.
#ifndef STANDIN_CG
#define STANDIN_CG

SamplerState standin_sampler;
#define sampler2D Texture2D
#define sampler2D_float Texture2D
#define tex2D(map, uv) map.Sample(standin_sampler, uv)
#define tex2Dlod(map, coordinates) map.SampleLevel(standin_sampler, (coordinates).xy, (coordinates).w)
#define UNITY_PI 3.14159265359

float4x4 unity_ObjectToWorld, UNITY_MATRIX_V, UNITY_MATRIX_P;
float4 _ProjectionParams, _ZBufferParams, _WorldSpaceLightPos0;
float3 _WorldSpaceCameraPos;

float3 UnityObjectToViewPos(float3 position) { return mul(UNITY_MATRIX_V, mul(unity_ObjectToWorld, float4(position, 1))).xyz; }
float4 UnityViewToClipPos(float3 position) { return mul(UNITY_MATRIX_P, float4(position, 1)); }
float4 UnityObjectToClipPos(float3 position) { return UnityViewToClipPos(UnityObjectToViewPos(position)); }
float3 UnityWorldSpaceLightDir(float3 position) { return _WorldSpaceLightPos0.xyz - position * _WorldSpaceLightPos0.w; }
float Linear01Depth(float rawDepth) { return 1 / (rawDepth * _ZBufferParams.x + _ZBufferParams.y); }

#define V2F_SHADOW_CASTER float4 pos : SV_POSITION
#define TRANSFER_SHADOW_CASTER_NORMALOFFSET(o) o.pos = UnityObjectToClipPos(v.vertex.xyz);
#define SHADOW_CASTER_FRAGMENT(i) return float4(0, 0, 0, 0);

#endif
