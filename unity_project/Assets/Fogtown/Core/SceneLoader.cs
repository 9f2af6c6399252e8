using System.Collections.Generic;

namespace Fogtown.Core
{
    /// <summary>Decodes the messages from BEGIN to SCENE, and passes their contents to a backend.</summary>
    public sealed class SceneLoader
    {
        readonly IRenderBackend backend;
        readonly List<(int BoneCount, float BoundingRadius)> meshes = new();
        int textureCount, materialCount;

        public SceneLoader(IRenderBackend backend) => this.backend = backend;

        public bool TryAdd(Message message)
        {
            switch (message.Kind)
            {
                case MessageKind.Texture:
                    var texture = new TextureData(message);
                    message.RequireAllRead();
                    backend.Add(texture);
                    textureCount++;
                    return true;
                case MessageKind.Material:
                    backend.Add(new MaterialData(message, textureCount));
                    materialCount++;
                    return true;
                case MessageKind.Mesh:
                    var mesh = new MeshData(message, materialCount);
                    message.RequireAllRead();
                    backend.Add(mesh);
                    meshes.Add((mesh.BoneCount, mesh.BoundingRadius));
                    return true;
                default:
                    return false;
            }
        }

        public FrameApplier FinishScene(Message scene)
        {
            var daylight = new DaylightData(scene);
            InstanceData[] instances = scene.HasField("instances.mesh") ? ReadInstances(scene) : new InstanceData[0];
            scene.RequireAllRead();
            backend.SetDaylight(daylight);
            foreach (InstanceData instance in instances) backend.Add(instance);
            return new FrameApplier(backend, instances);
        }

        InstanceData[] ReadInstances(Message scene)
        {
            int[] meshIndices = scene.ReadIntegers("instances.mesh", 0, meshes.Count - 1, Message.AnyLength);
            int[] objectIds = scene.ReadIntegers("instances.object_id", 0, int.MaxValue, meshIndices.Length);
            int[] moves = scene.ReadIntegers("instances.moves", 0, 1, meshIndices.Length);
            float[] transforms = scene.ReadFloats("instances.world_from_mesh", meshIndices.Length, 4, 4);
            float[] tints = scene.ReadFloats("instances.tint", meshIndices.Length, 3);
            var instances = new InstanceData[meshIndices.Length];
            for (int slot = 0; slot < meshIndices.Length; slot++)
                instances[slot] = new InstanceData
                {
                    Mesh = meshIndices[slot],
                    ObjectId = objectIds[slot],
                    BoneCount = meshes[meshIndices[slot]].BoneCount,
                    BoundingRadius = meshes[meshIndices[slot]].BoundingRadius,
                    Transform = TrsTransform.FromMeshMatrix(transforms, 16 * slot),
                    Tint = MaterialData.ReadColor(tints, 3 * slot),
                    Moves = moves[slot] == 1,
                };
            return instances;
        }
    }
}
