// The colour of the light of this pass.
float4 _LightColor0;
