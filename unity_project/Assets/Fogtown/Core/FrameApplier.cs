using System;
using System.Linq;

namespace Fogtown.Core
{
    /// <summary>Applies one frame's state to a backend, independently of the previous frame.</summary>
    public sealed class FrameApplier
    {
        public const int TableWidth = 1024; // must match TABLE_WIDTH in Include/Vertex.hlsl
        const int FloatsPerLight = 11, FloatsPerEntry = 12, MaxEntries = TableWidth * 4096 / 3;

        readonly IRenderBackend backend;
        readonly InstanceData[] instances;

        public FrameApplier(IRenderBackend backend, InstanceData[] instances) =>
            (this.backend, this.instances) = (backend, instances);

        public void ApplyFrame(Message frame)
        {
            float[] transforms = frame.ReadFloats("world_from_mesh", instances.Length, 4, 4);
            int[] lamps = frame.ReadIntegers("lamps", 0, byte.MaxValue, instances.Length);
            for (int slot = 0; slot < instances.Length; slot++)
            {
                if (instances[slot].Moves)
                    backend.SetTransform(slot, TrsTransform.FromMeshMatrix(transforms, 16 * slot));
                if (instances[slot].BoneCount > 0) backend.SetBones(slot, -1, instances[slot].BoundingRadius);
                backend.SetLamps(slot, lamps[slot]);
            }
            // A scene loaded by OPEN keeps the data table that it was saved with.
            if (instances.Length > 0) FillDataTable(frame);
        }

        void FillDataTable(Message frame)
        {
            float[] lights = frame.HasField("shining")
                ? frame.ReadFloats("shining", Message.AnyLength, FloatsPerLight)
                : new float[0];
            float[] bones =
                frame.HasField("bones.rows") ? frame.ReadFloats("bones.rows", Message.AnyLength, 4, 4) : new float[0];
            int lightCount = lights.Length / FloatsPerLight, entryCount = lightCount + bones.Length / 16;
            if (entryCount > MaxEntries) throw new RequestException($"a frame has over {MaxEntries} bones and lights");
            var table = new float[(3 * entryCount / TableWidth + 1) * TableWidth * 4];
            for (int light = 0; light < lightCount; light++)
            {
                int source = light * FloatsPerLight, target = light * FloatsPerEntry;
                Array.Copy(lights, source, table, target, FloatsPerLight);
                Axes.ReadVector(lights, source).CopyTo(table, target);
                Axes.ReadVector(lights, source + 4).CopyTo(table, target + 4);
            }
            for (int bone = 0; bone < bones.Length / 16; bone++)
                Axes.WriteRows(bones, 16 * bone, table.AsSpan((lightCount + bone) * FloatsPerEntry));
            if (frame.HasField("bones.rows")) ApplyBones(frame, bones, lightCount);
            backend.SetDataTable(table, lightCount);
        }

        void ApplyBones(Message frame, float[] bones, int firstEntry)
        {
            int[] slots = frame.ReadIntegers("bones.keys", 0, instances.Length - 1, Message.AnyLength);
            int[] counts = frame.ReadIntegers("bones.counts", 1, MaxEntries, slots.Length);
            if (counts.Sum(count => (long)count) != bones.Length / 16)
                throw new RequestException("'bones.counts' does not add up to the bones");
            for (int index = 0, first = 0; index < slots.Length; first += counts[index++])
            {
                InstanceData instance = instances[slots[index]];
                if (instance.BoneCount == 0 || counts[index] < instance.BoneCount)
                    throw new RequestException($"slot {slots[index]} has no skin, or needs more bones");
                float boundingRadius = 0;
                for (int offset = 16 * first; offset < 16 * (first + counts[index]); offset += 16)
                {
                    float maxScale = 0;
                    for (int column = 0; column < 3; column++)
                        maxScale = Math.Max(maxScale, Axes.ReadColumn(bones, offset, column).Length());
                    boundingRadius = Math.Max(boundingRadius,
                        instance.BoundingRadius * maxScale + Axes.ReadColumn(bones, offset, 3).Length());
                }
                backend.SetBones(slots[index], 3 * (firstEntry + first), boundingRadius);
            }
        }
    }
}
