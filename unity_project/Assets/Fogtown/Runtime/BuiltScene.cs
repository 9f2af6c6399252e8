using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Fogtown.Core;
using UnityEngine;
using UnityEngine.Rendering;

namespace Fogtown
{
    /// <summary>The Unity objects created from a controller's scene.</summary>
    public sealed class BuiltScene
    {
        static readonly VertexAttributeDescriptor[] layout =
        {
            CreateFloatAttribute(VertexAttribute.Position, 3),
            CreateFloatAttribute(VertexAttribute.Normal, 3),
            CreateFloatAttribute(VertexAttribute.Color, 3),
            CreateFloatAttribute(VertexAttribute.TexCoord0, 2),
            CreateFloatAttribute(VertexAttribute.TexCoord3, 2),
            CreateFloatAttribute(VertexAttribute.TexCoord4, 4),
            CreateFloatAttribute(VertexAttribute.TexCoord5, 4),
            CreateFloatAttribute(VertexAttribute.TexCoord6, 4),
            CreateFloatAttribute(VertexAttribute.TexCoord7, 4),
        };

        readonly bool keepReadable;
        readonly List<Texture2D> textures = new();
        readonly List<Material> materials = new();
        readonly List<(Mesh Mesh, Material[] Materials)> meshes = new();
        readonly List<GameObject> roots = new();
        readonly Dictionary<int, Transform> groups = new();
        Daylight daylight;

        public BuiltScene(bool keepReadable) => this.keepReadable = keepReadable;

        /// <summary>In dependency order: each asset follows those that it references.</summary>
        public List<Object> Assets { get; } = new();

        public List<MeshInstance> Instances { get; } = new();

        public void Clear()
        {
            // Destroy would leave the objects visible until the end of the frame.
            foreach (Object created in roots.Concat(Assets)) Object.DestroyImmediate(created);
            foreach (var list in new IList[] { textures, materials, meshes, roots, Assets, Instances })
                list.Clear();
            groups.Clear();
        }

        public void Add(TextureData data)
        {
            var texture = new Texture2D(data.Width, data.Height, TextureFormat.RGBA32, true, !data.IsSrgb)
            {
                wrapMode = TextureWrapMode.Repeat, filterMode = FilterMode.Trilinear, anisoLevel = 8,
            };
            texture.SetPixelData(data.Rgba, 0);
            texture.Apply(true, !keepReadable);
            textures.Add(RegisterAsset(texture, "map"));
        }

        public void Add(MaterialData data)
        {
            Material material = RegisterAsset(new Material(Shaders.LoadShader("Surface")), data.Name);
            string GetProperty(string field) => material.HasProperty(MaterialData.GetPropertyName(field))
                ? MaterialData.GetPropertyName(field)
                : throw Message.CreateUnknownFieldError(field);

            foreach (var (field, number) in data.Scalars) material.SetFloat(GetProperty(field), number);
            foreach (var (field, color) in data.Colors)
                if (field == "color") material.SetColor(GetProperty(field), color.ToColor());
                else material.SetVector(GetProperty(field), color.ToUnity());
            foreach (var (field, textureIndex) in data.TextureIndices)
            {
                material.SetTexture(GetProperty(field), textures[textureIndex]);
                // Only textures for which white is not a neutral default have an enable flag.
                string enableFlag = MaterialData.GetPropertyName($"has_{field}");
                if (material.HasProperty(enableFlag)) material.SetFloat(enableFlag, 1);
            }
            if (material.GetFloat("_Transmission") > 0)
            {
                material.SetFloat("_DstBlend", (float)BlendMode.SrcAlpha);
                material.SetFloat("_ZWrite", 0);
                material.renderQueue = (int)RenderQueue.Transparent;
            }
            materials.Add(material);
        }

        public void Add(MeshData data)
        {
            const MeshUpdateFlags skipChecks =
                MeshUpdateFlags.DontValidateIndices | MeshUpdateFlags.DontRecalculateBounds;
            var bounds = new Bounds(
                ((data.BoundsMin + data.BoundsMax) / 2).ToUnity(), (data.BoundsMax - data.BoundsMin).ToUnity());
            Material[] meshMaterials = data.Submeshes.Select(submesh => materials[submesh.Material]).ToArray();
            Mesh mesh = RegisterAsset(new Mesh(), meshMaterials.Length > 0 ? meshMaterials[0].name : "empty");
            meshes.Add((mesh, meshMaterials));
            if (meshMaterials.Length == 0) return;
            mesh.SetVertexBufferParams(
                data.VertexCount, data.BoneCount > 0 ? layout : layout.Take(layout.Length - 4).ToArray());
            mesh.SetVertexBufferData(data.Vertices, 0, 0, data.Vertices.Length, 0, skipChecks);
            mesh.SetIndexBufferParams(data.VertexCount, IndexFormat.UInt32);
            mesh.SetIndexBufferData(
                Enumerable.Range(0, data.VertexCount).ToArray(), 0, 0, data.VertexCount, skipChecks);
            mesh.SetSubMeshes(
                data.Submeshes.Select(submesh => new SubMeshDescriptor(submesh.First, submesh.Count)
                {
                    bounds = bounds, firstVertex = submesh.First, vertexCount = submesh.Count,
                }).ToArray(),
                skipChecks);
            mesh.bounds = bounds;
            mesh.UploadMeshData(!keepReadable);
        }

        public void Add(InstanceData data)
        {
            var (mesh, meshMaterials) = meshes[data.Mesh];
            var gameObject = new GameObject(mesh.name);
            gameObject.transform.SetParent(GetOrCreateGroup(data), false);
            data.Transform.ApplyTo(gameObject.transform);
            gameObject.AddComponent<MeshFilter>().sharedMesh = mesh;
            gameObject.AddComponent<MeshRenderer>().sharedMaterials = meshMaterials;
            var instance = gameObject.AddComponent<MeshInstance>();
            instance.tint = data.Tint.ToColor();
            instance.SetSlot(Instances.Count);
            Instances.Add(instance);
        }

        public void Add(DaylightData data)
        {
            var sun = CreateRoot("Sun").AddComponent<Light>();
            data.Sun.ApplyTo(sun.transform);
            sun.type = LightType.Directional;
            sun.intensity =
                Mathf.Max(data.SunIrradiance.X, Mathf.Max(data.SunIrradiance.Y, data.SunIrradiance.Z)) / Mathf.PI;
            sun.color = (data.SunIrradiance / Mathf.Max(sun.intensity * Mathf.PI, 1e-20f)).ToColor();
            sun.renderMode = LightRenderMode.ForcePixel;
            (sun.shadows, sun.shadowBias, sun.shadowNormalBias) = (LightShadows.Soft, 0.05f, 0.4f);

            daylight = CreateRoot("Daylight").AddComponent<Daylight>();
            (daylight.sun, daylight.sunRadius, daylight.exposure) = (sun, data.SunRadius, data.Exposure);
            (daylight.ground, daylight.skyShown) = (data.Ground.ToUnity(), data.SkyShown);
            daylight.ambient = data.Ambient.Select(side => side.ToUnity()).ToArray();
            daylight.sky = CreateFloatTexture("sky", data.SkyRgba, data.SkySize, FilterMode.Bilinear);
            SetDataTable(new float[4 * FrameApplier.TableWidth], 0);
            RenderSettings.skybox = RegisterAsset(new Material(Shaders.LoadShader("Sky")), "sky");
            (RenderSettings.sun, RenderSettings.fog) = (sun, false);
        }

        public void SetDataTable(float[] texels, int lightCount)
        {
            if (daylight.table != null && Assets.Remove(daylight.table)) Object.DestroyImmediate(daylight.table);
            (daylight.table, daylight.lights) =
                (CreateFloatTexture("lights", texels, FrameApplier.TableWidth, FilterMode.Point), lightCount);
            daylight.SetShaderGlobals();
        }

        /// <summary>The instances of one vehicle or person share a parent, at the position of its body.</summary>
        Transform GetOrCreateGroup(InstanceData data)
        {
            if (groups.TryGetValue(data.ObjectId, out Transform existingGroup)) return existingGroup;
            GameObject group = CreateRoot(data.ObjectId == 0 ? "Scenery" : $"Object {data.ObjectId}");
            if (data.ObjectId != 0)
            {
                group.AddComponent<Labelled>().isObject = true;
                if (!data.Moves) group.transform.position = data.Transform.Position.ToUnity();
            }
            return groups[data.ObjectId] = group.transform;
        }

        Texture2D CreateFloatTexture(string name, float[] texels, int width, FilterMode filter)
        {
            var texture = new Texture2D(width, texels.Length / (4 * width), TextureFormat.RGBAFloat, false, true)
            {
                wrapMode = TextureWrapMode.Clamp, filterMode = filter, anisoLevel = 0,
            };
            texture.SetPixelData(texels, 0);
            texture.Apply(false, !keepReadable);
            return RegisterAsset(texture, name);
        }

        GameObject CreateRoot(string name)
        {
            roots.Add(new GameObject(name));
            return roots[roots.Count - 1];
        }

        T RegisterAsset<T>(T asset, string name) where T : Object
        {
            asset.name = name;
            Assets.Add(asset);
            return asset;
        }

        static VertexAttributeDescriptor CreateFloatAttribute(VertexAttribute attribute, int count) =>
            new VertexAttributeDescriptor(attribute, VertexAttributeFormat.Float32, count, 0);
    }
}
