using System;
using System.Collections.Generic;
using System.Numerics;

namespace Fogtown.Core
{
    /// <summary>
    /// A mesh as a GPU vertex buffer. Triangles share no vertices, so that each can store its index and label:
    /// not every graphics API gives a fragment shader the primitive id.
    /// </summary>
    public sealed class MeshData
    {
        public const int MaxTriangles = 6_000_000, MaxInfluences = 8;

        /// <summary>Position, normal, colour, uv, (triangle, label); then any joints and weights.</summary>
        public readonly float[] Vertices;
        public readonly int VertexCount, BoneCount;
        public readonly List<(int Material, int First, int Count)> Submeshes = new();
        public readonly Vector3 BoundsMin, BoundsMax;
        public readonly float BoundingRadius;

        public MeshData(Message message, int materialCount)
        {
            float[] positions = message.ReadFloats("positions", Message.AnyLength, 3);
            int sourceVertexCount = positions.Length / 3;
            float[] normals = message.ReadFloats("normals", sourceVertexCount, 3);
            float[] colors = message.ReadFloats("colors", sourceVertexCount, 3);
            float[] uvs = message.ReadFloats("uvs", sourceVertexCount, 2);
            int[] indices = message.ReadIntegers("triangles", 0, sourceVertexCount - 1, Message.AnyLength, 3);
            int triangleCount = indices.Length / 3;
            if (triangleCount > MaxTriangles)
                throw new RequestException($"a mesh has over {MaxTriangles} triangles; split it");
            int[] materials = message.HasField("materials")
                ? message.ReadIntegers("materials", 0, materialCount - 1, Message.AnyLength)
                : new int[0];
            int[] materialIds = message.ReadIntegers("material_ids", 0, materials.Length - 1, triangleCount);
            int[] labels = message.ReadIntegers("labels", 0, 255, triangleCount);
            float[] skin = message.HasField("skin.joints") ? ReadSkin(message, sourceVertexCount, out BoneCount) : null;
            // Thin geometry is supersampled like the rest, and each frame lists the active lights.
            message.Ignore("thin_segments", "lights");

            int stride = skin == null ? 13 : 13 + 2 * MaxInfluences;
            VertexCount = 3 * triangleCount;
            Vertices = new float[VertexCount * stride];
            int[] nextVertex = LayOutSubmeshes(materials, materialIds);
            for (int triangle = 0; triangle < triangleCount; triangle++)
                for (int corner = 2; corner >= 0; corner--)
                {
                    int vertex = indices[3 * triangle + corner], offset = stride * nextVertex[materialIds[triangle]]++;
                    Axes.ReadVector(positions, 3 * vertex).CopyTo(Vertices, offset);
                    Axes.ReadVector(normals, 3 * vertex).CopyTo(Vertices, offset + 3);
                    for (int channel = 0; channel < 3; channel++)
                        Vertices[offset + 6 + channel] = colors[3 * vertex + channel];
                    // Textures wrap, so negating v flips them vertically at any scale.
                    (Vertices[offset + 9], Vertices[offset + 10]) = (uvs[2 * vertex], -uvs[2 * vertex + 1]);
                    (Vertices[offset + 11], Vertices[offset + 12]) = (triangle, labels[triangle]);
                    if (skin != null)
                        Array.Copy(skin, 2 * MaxInfluences * vertex, Vertices, offset + 13, 2 * MaxInfluences);
                }
            for (int vertex = 0; vertex < sourceVertexCount; vertex++)
            {
                Vector3 point = Axes.ReadVector(positions, 3 * vertex);
                (BoundsMin, BoundsMax) =
                    vertex == 0 ? (point, point) : (Vector3.Min(BoundsMin, point), Vector3.Max(BoundsMax, point));
                BoundingRadius = Math.Max(BoundingRadius, point.Length());
            }
        }

        /// <returns>The first vertex of each material.</returns>
        int[] LayOutSubmeshes(int[] materials, int[] materialIds)
        {
            var firstVertices = new int[materials.Length + 1];
            foreach (int id in materialIds) firstVertices[id + 1] += 3;
            for (int id = 0; id < materials.Length; id++)
            {
                if (firstVertices[id + 1] > 0) Submeshes.Add((materials[id], firstVertices[id], firstVertices[id + 1]));
                firstVertices[id + 1] += firstVertices[id];
            }
            return firstVertices;
        }

        static float[] ReadSkin(Message message, int vertexCount, out int boneCount)
        {
            int[] joints = message.ReadIntegers("skin.joints", 0, ushort.MaxValue, vertexCount, Message.AnyLength);
            int columns = message.GetShape("skin.joints")[1];
            float[] weights = message.ReadFloats("skin.weights", vertexCount, columns),
                    skin = new float[2 * MaxInfluences * vertexCount];
            boneCount = 1;
            for (int vertex = 0; vertex < vertexCount; vertex++)
                for (int source = vertex * columns, influenceCount = 0; source < (vertex + 1) * columns; source++)
                {
                    if (weights[source] == 0) continue;
                    if (influenceCount == MaxInfluences)
                        throw new RequestException($"a vertex has more than {MaxInfluences} bone influences");
                    int offset = 2 * MaxInfluences * vertex + influenceCount++;
                    (skin[offset], skin[offset + MaxInfluences]) = (joints[source], weights[source]);
                    boneCount = Math.Max(boneCount, joints[source] + 1);
                }
            return skin;
        }
    }
}
