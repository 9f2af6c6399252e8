using System;
using System.Collections;

namespace Fogtown.Core
{
    /// <summary>The images that a backend renders. Rows are bottom-up. All except SkyMask are float32.</summary>
    public enum RenderOutput
    {
        Depth, // metres along the optical axis; 0 on sky
        SkyMask, // one byte: 255 on sky
        Ids, // slot + 1, then the triangle
        Radiance, // RGB, then the near surface's coverage on a depth edge and 0 elsewhere
        NearLayer, // of the last Radiance: the near surface's RGB, then its depth
        FarDepth, // of the last Radiance; 0 for sky
    }

    public struct DeviceInfo
    {
        public string Device, LogPath;
        public string[] Scenes;
        public int MaxTextureSize;
    }

    /// <summary>The operations that need the Unity engine. All arguments are already in Unity's axes.</summary>
    public interface IRenderBackend
    {
        DeviceInfo GetDeviceInfo();

        // These two are coroutines: each yielded item waits for one engine frame.
        IEnumerable ClearScene();
        IEnumerable OpenScene(string scenePath, int slotCount);

        void Add(TextureData texture);
        void Add(MaterialData material);
        void Add(MeshData mesh);
        void Add(InstanceData instance);
        void SetDaylight(DaylightData daylight);

        void SetTransform(int slot, TrsTransform trs);
        void SetLamps(int slot, int lamps);

        /// <param name="firstBone">The data table texel of the instance's first bone, or -1 for the rest pose.</param>
        /// <param name="boundingRadius">The maximum distance of a vertex from the mesh's origin.</param>
        void SetBones(int slot, int firstBone, float boundingRadius);

        /// <summary>Rows of TableWidth RGBA texels: three per light, then three per bone.</summary>
        void SetDataTable(float[] texels, int lightCount);

        /// <returns>Pixels that are valid until the same output is rendered again.</returns>
        ReadOnlySpan<byte> Render(RenderOutput output, PinholeCamera pinhole, int samples);
    }
}
