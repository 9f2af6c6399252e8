// The sky and the sun of the scene's Daylight component.
Shader "Fogtown/Sky"
{
    SubShader
    {
        Tags { "Queue" = "Background" "RenderType" = "Background" "PreviewType" = "Skybox" }
        Cull Off
        ZWrite Off
        Pass
        {
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex SkyVertex
            #pragma fragment SkyFragment
            #include "Packages/org.fogtown.shaders/Include/Skybox.hlsl"
            ENDCG
        }
    }
}
