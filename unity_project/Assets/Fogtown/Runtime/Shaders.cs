using Fogtown.Core;
using UnityEngine;

namespace Fogtown
{
    static class Shaders
    {
        /// <summary>The package keeps its shaders under Resources, so that no build strips them.</summary>
        public static Shader LoadShader(string name)
        {
            var shader = Resources.Load<Shader>($"Fogtown/{name}");
            if (shader == null || !shader.isSupported)
                throw new RequestException(
                    $"the shader {name} is missing, or does not run on {SystemInfo.graphicsDeviceName}");
            return shader;
        }
    }
}
