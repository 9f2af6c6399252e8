// fogtown's material. Each field of the Python `Material` dataclass is the property of the same name.
Shader "Fogtown/Surface"
{
    Properties
    {
        _Color ("Colour", Color) = (1, 1, 1, 1)
        [NoScaleOffset] _ColorMap ("Colour map", 2D) = "white" {}
        [ToggleUI] _Tinted ("Use the instance's tint", Float) = 0
        _Roughness ("Roughness", Range(0, 1)) = 0.8
        _Metallic ("Metallic", Range(0, 1)) = 0
        _Reflectance ("Reflectance", Range(0, 1)) = 0.04
        [ToggleUI] _Clearcoat ("Clear coat", Float) = 0
        _Transmission ("Glass", Range(0, 1)) = 0
        _Translucency ("Translucency", Range(0, 1)) = 0
        _EmissionNits ("Emission in nits", Vector) = (0, 0, 0, 0)
        _Lamp ("Lamp bit mask", Float) = 0
        [ToggleUI] _HasNormalMap ("Use the normal map", Float) = 0
        [NoScaleOffset] _NormalMap ("Normal map, as plain RGB", 2D) = "white" {}
        [NoScaleOffset] _StainMap ("Stain map", 2D) = "white" {}
        _StainScale ("Stain scale", Float) = 1
        [ToggleUI] _HasWetnessMap ("Use the wetness map", Float) = 0
        [NoScaleOffset] _WetnessMap ("Wetness map", 2D) = "white" {}
        [NoScaleOffset] _MetallicRoughnessMap ("Roughness (G) and metallic (B)", 2D) = "white" {}
        [ToggleUI] _HasEmissionMap ("Use the emission map", Float) = 0
        [NoScaleOffset] _EmissionMap ("Emission map", 2D) = "white" {}
        [ToggleUI] _HasAlphaMap ("Use the alpha map", Float) = 0
        [NoScaleOffset] _AlphaMap ("Alpha map (R)", 2D) = "white" {}
        [HideInInspector] _DstBlend ("Blend", Float) = 0
        [HideInInspector] _ZWrite ("Write depth", Float) = 1
    }
    SubShader
    {
        Tags { "RenderType" = "Opaque" "DisableBatching" = "True" }
        Cull Off
        Pass
        {
            Tags { "LightMode" = "ForwardBase" }
            Blend One [_DstBlend]
            ZWrite [_ZWrite]
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex LitVertex
            #pragma fragment BaseFragment
            #pragma multi_compile_fwdbase nolightmap nodirlightmap nodynlightmap novertexlight
            #include "Packages/org.fogtown.shaders/Include/Forward.hlsl"
            ENDCG
        }
        Pass
        {
            Tags { "LightMode" = "ForwardAdd" }
            Blend One One
            ZWrite Off
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex LitVertex
            #pragma fragment AddFragment
            #pragma multi_compile_fwdadd_fullshadows
            #include "Packages/org.fogtown.shaders/Include/Forward.hlsl"
            ENDCG
        }
        Pass
        {
            Tags { "LightMode" = "ShadowCaster" }
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex ShadowCasterVertex
            #pragma fragment ShadowCasterFragment
            #pragma multi_compile_shadowcaster
            #include "Packages/org.fogtown.shaders/Include/ShadowCaster.hlsl"
            ENDCG
        }
    }
}
