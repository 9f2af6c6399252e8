using System;
using Fogtown.Core;
using UnityEngine;
using UnityEngine.Rendering;

namespace Fogtown
{
    /// <summary>The only component in the bootstrap scene. It serves controllers until it is destroyed.</summary>
    public sealed class Player : MonoBehaviour
    {
        /// <summary>Set if ML-Agents is installed. It returns null if no controller connects.</summary>
        public static Func<ILink> OpenSideChannel;

        /// <summary>Identifies the project's assets, so that a sequence is not resumed after an edit.</summary>
        public string assetChecksum;

        Host host;

        void Start()
        {
            try
            {
                ApplySettings();
                var backend = new UnityRenderBackend { AssetChecksum = assetChecksum };
                host = new Host(Environment.GetCommandLineArgs(), backend, OpenSideChannel?.Invoke(), Log);
            }
            catch (Exception error)
            {
                Log($"The player cannot start: {error}");
                Application.Quit(1);
            }
        }

        void Update()
        {
            if (host != null && !host.ProcessMessages()) Application.Quit(0);
        }

        void OnDestroy() => host?.Dispose();

        static void Log(string line) => Debug.Log($"fogtown: {line}");

        static void ApplySettings()
        {
            Application.runInBackground = true;
            Application.targetFrameRate = -1;
            // So that the log's tail holds messages, not stack traces.
            Application.SetStackTraceLogType(LogType.Log, StackTraceLogType.None);
            Time.timeScale = 0; // freezes animation in user scenes
            GraphicsSettings.lightsUseLinearIntensity = true;
            QualitySettings.vSyncCount = 0;
            QualitySettings.antiAliasing = 0;
            QualitySettings.globalTextureMipmapLimit = 0;
            QualitySettings.anisotropicFiltering = AnisotropicFiltering.Enable;
            QualitySettings.shadows = ShadowQuality.All;
            QualitySettings.shadowResolution = ShadowResolution.VeryHigh;
            QualitySettings.shadowCascades = 4;
            QualitySettings.shadowDistance = 250;
        }
    }
}
