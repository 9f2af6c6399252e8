using System;
using System.Collections;
using System.Linq;
using Fogtown.Core;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.SceneManagement;

namespace Fogtown
{
    /// <summary>Holds either a controller's scene as GameObjects, or one of the project's scenes.</summary>
    public sealed class UnityRenderBackend : IRenderBackend
    {
        CaptureRig rig;
        Scene openScene;

        /// <param name="forSaving">Keeps meshes and textures readable, so that the Editor can save them.</param>
        public UnityRenderBackend(bool forSaving = false) => BuiltScene = new BuiltScene(forSaving);

        public BuiltScene BuiltScene { get; }

        public string AssetChecksum { get; set; }

        public DeviceInfo GetDeviceInfo()
        {
            if (SystemInfo.graphicsDeviceType == GraphicsDeviceType.Null)
                throw new RequestException(
                    "the player has no graphics device, so its frames would be blank; do not use -nographics");
            if (QualitySettings.activeColorSpace != ColorSpace.Linear || GraphicsSettings.currentRenderPipeline != null)
                throw new RequestException(
                    "the project must use the Linear colour space and the Built-in Render Pipeline");
            string device = $"{SystemInfo.graphicsDeviceName}, {SystemInfo.graphicsDeviceType}";
            return new DeviceInfo
            {
                Device = $"{device}, Unity {Application.unityVersion}, assets {AssetChecksum}",
                MaxTextureSize = SystemInfo.maxTextureSize,
                LogPath = Application.consoleLogPath ?? "",
                // Build index 0 is the player's bootstrap scene.
                Scenes = Enumerable.Range(0, SceneManager.sceneCountInBuildSettings)
                             .Skip(1)
                             .Select(SceneUtility.GetScenePathByBuildIndex)
                             .ToArray(),
            };
        }

        public IEnumerable ClearScene()
        {
            BuiltScene.Clear();
            if (!openScene.IsValid()) yield break;
            for (var unloading = SceneManager.UnloadSceneAsync(openScene); !unloading.isDone;) yield return null;
            openScene = default;
            for (var freeing = Resources.UnloadUnusedAssets(); !freeing.isDone;) yield return null;
        }

        public IEnumerable OpenScene(string scenePath, int slotCount)
        {
            for (var loading = SceneManager.LoadSceneAsync(scenePath, LoadSceneMode.Additive); !loading.isDone;)
                yield return null;
            openScene = SceneManager.GetSceneByPath(scenePath);
            SceneManager.SetActiveScene(openScene); // its sky and ambient light now apply
            yield return null; // lets the scene's scripts start
            RenderSettings.fog = false; // the controller adds fog afterwards
            SceneLabels.ApplyLabels(openScene, slotCount);
        }

        public void Add(TextureData texture) => BuiltScene.Add(texture);

        public void Add(MaterialData material) => BuiltScene.Add(material);

        public void Add(MeshData mesh) => BuiltScene.Add(mesh);

        public void Add(InstanceData instance) => BuiltScene.Add(instance);

        public void SetDaylight(DaylightData daylight) => BuiltScene.Add(daylight);

        public void SetTransform(int slot, TrsTransform trs) => trs.ApplyTo(BuiltScene.Instances[slot].transform);

        public void SetLamps(int slot, int lamps) => BuiltScene.Instances[slot].SetLamps(lamps);

        public void SetBones(int slot, int firstBone, float boundingRadius) =>
            BuiltScene.Instances[slot].SetBones(firstBone, boundingRadius);

        public void SetDataTable(float[] texels, int lightCount) => BuiltScene.SetDataTable(texels, lightCount);

        public ReadOnlySpan<byte> Render(RenderOutput output, PinholeCamera pinhole, int samples)
        {
            rig ??= new CaptureRig();
            return rig.Render(output, pinhole, samples);
        }
    }
}
