// Resolves supersampled colour and depth to radiance and the edge layer. Passes are in `RenderOutput` order.
Shader "Hidden/Fogtown/Resolve"
{
    Properties
    {
        _MainTex ("Supersampled colour", 2D) = "black" {}
        _SupersampledDepth ("Supersampled depth", 2D) = "black" {}
    }
    SubShader
    {
        Cull Off
        ZWrite Off
        ZTest Always
        Pass
        {
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex ResolveVertex
            #pragma fragment RadianceFragment
            #include "Packages/org.fogtown.shaders/Include/Resolve.hlsl"
            ENDCG
        }
        Pass
        {
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex ResolveVertex
            #pragma fragment NearLayerFragment
            #include "Packages/org.fogtown.shaders/Include/Resolve.hlsl"
            ENDCG
        }
        Pass
        {
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex ResolveVertex
            #pragma fragment FarDepthFragment
            #include "Packages/org.fogtown.shaders/Include/Resolve.hlsl"
            ENDCG
        }
    }
}
