// Writes black for geometry; the sky-mask camera clears to white.
Shader "Hidden/Fogtown/SkyMask"
{
    Properties
    {
        _MainTex ("Colour map", 2D) = "white" {}
        _Color ("Colour", Color) = (1, 1, 1, 1)
        _Cutoff ("Alpha cutoff", Float) = 0
        _HasAlphaMap ("Use the alpha map", Float) = 0
        _AlphaMap ("Alpha map", 2D) = "white" {}
    }
    SubShader
    {
        Tags { "DisableBatching" = "True" }
        Cull Off
        Pass
        {
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex GroundTruthVertex
            #pragma fragment MaskFragment
            #include "Packages/org.fogtown.shaders/Include/GroundTruth.hlsl"
            ENDCG
        }
    }
}
