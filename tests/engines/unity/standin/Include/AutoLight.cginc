// A single shadow map, where Unity uses cascades that it resolves in screen space.
Texture2D standin_shadow_map;
float4x4 standin_shadow_from_world;
float standin_has_shadows;

float StandinShadow(float3 position)
{
    float3 coordinates = mul(standin_shadow_from_world, float4(position, 1)).xyz * 0.5 + 0.5;
    if (standin_has_shadows == 0 || any(coordinates != saturate(coordinates))) return 1;
    return step(coordinates.z - 2e-4, standin_shadow_map.SampleLevel(standin_sampler, coordinates.xy, 0).r);
}

#define UNITY_SHADOW_COORDS(index)
#define UNITY_TRANSFER_SHADOW(o, uv)
#define UNITY_LIGHT_ATTENUATION(name, input, position) float name = StandinShadow(position);
