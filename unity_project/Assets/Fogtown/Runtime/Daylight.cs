using System.Linq;
using UnityEngine;

namespace Fogtown
{
    /// <summary>The global lighting of fogtown's shaders. Values are linear, and exposed so that 1 is white.</summary>
    [ExecuteAlways]
    public sealed class Daylight : MonoBehaviour
    {
        public Light sun;

        [Tooltip("In radians. Haze widens it.")]
        public float sunRadius;

        public Texture2D sky;

        [Tooltip("Scales the sky where the camera sees it directly.")]
        public float skyShown = 1;

        public Vector3 ground;

        [Tooltip("Ambient cube, without direct sunlight: +x, +y, +z, -x, -y and -z.")]
        public Vector3[] ambient;

        [Tooltip("Exposed radiance per nit.")]
        public float exposure;

        [HideInInspector] public Texture2D table;
        [HideInInspector] public int lights;

        /// <summary>Null in a scene that has no Daylight component.</summary>
        public static Daylight Current { get; private set; }

        public void SetShaderGlobals()
        {
            if (sky == null || table == null) return;
            Current = this;
            bool hasSun = sun != null && sun.isActiveAndEnabled;
            Shader.SetGlobalVector("_FogtownSunAxis", hasSun ? sun.transform.forward : new Vector3(0, -1, 0));
            Shader.SetGlobalVector(
                "_FogtownSun", hasSun ? sun.color.ToLinear() * sun.intensity : new Vector4(0, 0, 0, 0));
            Shader.SetGlobalFloat("_FogtownSunRadius", Mathf.Max(sunRadius, 1e-3f));
            Shader.SetGlobalTexture("_FogtownSky", sky);
            Shader.SetGlobalFloat("_FogtownSkyShown", skyShown);
            Shader.SetGlobalVector("_FogtownGround", ground);
            Shader.SetGlobalVectorArray("_FogtownAmbient", ambient.Select(side => (Vector4)side).ToArray());
            Shader.SetGlobalFloat("_FogtownExposure", exposure);
            Shader.SetGlobalTexture("_FogtownTable", table);
            Shader.SetGlobalFloat("_FogtownTableRows", table.height);
            Shader.SetGlobalFloat("_FogtownLights", lights);
        }

        // Every frame, so that edits to the sun take effect.
        void Update() => SetShaderGlobals();

        void OnEnable() => SetShaderGlobals();

        void OnDisable()
        {
            if (Current == this) Current = null;
        }
    }
}
