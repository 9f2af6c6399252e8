// GameObjects, components and their lifecycle.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using UnityEngine.SceneManagement;
using N = System.Numerics;

namespace UnityEngine
{
    public class Object
    {
        internal bool Destroyed, IsAsset;

        public string name { get; set; } = "";

        // As in Unity, a destroyed object equals null.
        public static bool operator ==(Object x, Object y) =>
            ReferenceEquals(x is { Destroyed : false } ? x : null, y is { Destroyed : false } ? y : null);
        public static bool operator !=(Object x, Object y) => !(x == y);
        public override bool Equals(object other) => ReferenceEquals(this, other);
        public override int GetHashCode() => base.GetHashCode();

        public static void DontDestroyOnLoad(Object target) =>
            ((GameObject)target).OwnerScene = SceneManager.PersistentScene;

        public static void DestroyImmediate(Object obj)
        {
            if (obj == null) return;
            obj.ReleaseResources();
            obj.Destroyed = true;
        }

        internal virtual void ReleaseResources() { }
    }

    public sealed class GameObject : Object
    {
        internal static readonly HashSet<GameObject> All = new();
        internal readonly List<Component> Components = new();
        internal SceneContent OwnerScene = SceneManager.Active;

        public GameObject(string name)
        {
            this.name = name;
            transform = AddComponent<Transform>();
            All.Add(this);
        }

        public Transform transform { get; }
        public bool activeSelf => true;

        internal static IEnumerable<T> FindLoaded<T>() =>
            All.Where(item => item.OwnerScene.IsLoaded).SelectMany(item => item.Components).OfType<T>();

        public T AddComponent<T>() where T : Component => (T)Add(typeof(T));

        internal Component Add(Type type)
        {
            var component = (Component)Activator.CreateInstance(type, true);
            (component.gameObject, component.name) = (this, name);
            Components.Add(component);
            component.InvokeCallback("OnEnable");
            return component;
        }

        internal override void ReleaseResources()
        {
            transform.Parent?.Children.Remove(transform);
            foreach (Transform child in transform.Children.ToArray()) DestroyImmediate(child.gameObject);
            foreach (Component component in Components)
            {
                component.InvokeCallback("OnDisable");
                component.Destroyed = true;
            }
            All.Remove(this);
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public T GetComponent<T>() => gameObject.Components.OfType<T>().FirstOrDefault();
        public bool TryGetComponent<T>(out T component) => (component = GetComponent<T>()) != null;

        internal void InvokeCallback(string message) =>
            GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(this, null);
    }

    public class Behaviour : Component
    {
        public bool enabled { get; set; } = true;
        public bool isActiveAndEnabled => enabled;
    }

    public class MonoBehaviour : Behaviour
    {
        internal bool Started;
    }

    /// <summary>Hierarchies are simplified: a parent is only translated, and only before it has children.</summary>
    public class Transform : Component
    {
        internal readonly List<Transform> Children = new();
        internal Transform Parent;
        N.Quaternion orientation = N.Quaternion.Identity;

        public Vector3 position { get; set; }
        public Vector3 localScale { get; set; } = new(1, 1, 1);
        public Vector3 forward => Vector3.FromNumerics(N.Vector3.Transform(N.Vector3.UnitZ, orientation));
        public int childCount => Children.Count;

        internal N.Matrix4x4 RigidTransform =>
            N.Matrix4x4.CreateFromQuaternion(orientation) * N.Matrix4x4.CreateTranslation(position.Numerics);
        internal N.Matrix4x4 ToWorld => N.Matrix4x4.CreateScale(localScale.Numerics) * RigidTransform;

        public Transform GetChild(int index) => Children[index];

        public void SetParent(Transform parent, bool worldPositionStays)
        {
            Parent = parent;
            parent.Children.Add(this);
        }

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) =>
            (this.position, orientation) = (position, new N.Quaternion(rotation.x, rotation.y, rotation.z, rotation.w));
    }

    public sealed class MeshFilter : Component
    {
        public Mesh sharedMesh { get; set; }
    }

    public class Renderer : Component
    {
        internal const int WholeRenderer = -1;
        internal readonly Dictionary<int, Dictionary<string, object>> Blocks = new();
        internal Bounds? BoundsOverride;

        public bool enabled { get; set; } = true;
        public Material[] sharedMaterials { get; set; } = new Material[0];
        public Bounds localBounds
        {
            get => BoundsOverride ?? GetComponent<MeshFilter>().sharedMesh.bounds;
            set => BoundsOverride = value;
        }

        public void SetPropertyBlock(MaterialPropertyBlock properties) => SetPropertyBlock(properties, WholeRenderer);
        public void SetPropertyBlock(MaterialPropertyBlock properties, int materialIndex) => Blocks[materialIndex] =
            new(properties.Values);
        public void GetPropertyBlock(MaterialPropertyBlock properties) => properties.Values =
            new(GetBlock(WholeRenderer));

        internal Dictionary<string, object> GetBlock(int material) =>
            Blocks.GetValueOrDefault(material) ?? Blocks.GetValueOrDefault(WholeRenderer) ?? new();
    }

    public class MeshRenderer : Renderer { }

    public class SkinnedMeshRenderer : Renderer { }

    public sealed class Light : Behaviour
    {
        public LightType type { get; set; }
        public Color color { get; set; }
        public float intensity { get; set; }
        public LightRenderMode renderMode { get; set; }
        public LightShadows shadows { get; set; }
        public float shadowBias { get; set; }
        public float shadowNormalBias { get; set; }
    }

    public sealed class Terrain : Behaviour
    {
        public TerrainData terrainData { get; set; }
        public bool drawTreesAndFoliage { get; set; }
        public bool drawInstanced { get; set; }
        public void SetSplatMaterialPropertyBlock(MaterialPropertyBlock properties) =>
            throw new NotSupportedException();
    }

    public sealed class TerrainData : Object
    {
        public int treeInstanceCount { get; }
        public DetailPrototype[] detailPrototypes { get; set; }
    }

    public sealed class DetailPrototype { }

    public enum LightType { Spot = 0, Directional = 1 }
    public enum LightRenderMode { Auto = 0, ForcePixel = 1 }
    public enum LightShadows { None = 0, Soft = 2 }
    public enum RuntimeInitializeLoadType { BeforeSceneLoad = 1 }

    public sealed class ExecuteAlways : Attribute { }
    public sealed class HideInInspector : Attribute { }
    public sealed class RequireComponent : Attribute { public RequireComponent(Type requiredComponent) { } }
    public sealed class AddComponentMenu : Attribute { public AddComponentMenu(string menuName) { } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute
    {
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) {}
    }
}

namespace UnityEngine.Scripting
{
    public class AlwaysLinkAssemblyAttribute : Attribute { }
}
