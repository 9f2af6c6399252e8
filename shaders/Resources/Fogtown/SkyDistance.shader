// Writes the distance in metres from the camera of an orthographic sky view.
Shader "Hidden/Fogtown/SkyDistance"
{
    Properties
    {
        _MainTex ("Colour map", 2D) = "white" {}
        _Color ("Colour", Color) = (1, 1, 1, 1)
        _Cutoff ("Alpha cutoff", Float) = 0
        _Transmission ("Glass", Float) = 0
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
            #pragma fragment SkyDistanceFragment
            #include "Packages/org.fogtown.shaders/Include/GroundTruth.hlsl"
            ENDCG
        }
    }
}
