// The application, its settings and its scenes.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public class Application
    {
        internal static int? ExitStatus;

        public static bool isEditor { get; internal set; }
        public static bool runInBackground { get; set; }
        public static int targetFrameRate { get; set; }
        public static string unityVersion => "stand-in";
        public static string consoleLogPath => Environment.GetEnvironmentVariable("STANDIN_LOG");
        public static void Quit(int exitCode) => ExitStatus ??= exitCode;
        public static void SetStackTraceLogType(LogType logType, StackTraceLogType stackTraceType) { }
    }

    public class Debug
    {
        public static void Log(object message) => Console.WriteLine(message);
    }

    public class Time
    {
        public static float timeScale { get; set; }
    }

    public sealed class SystemInfo
    {
        public static GraphicsDeviceType graphicsDeviceType =>
            StandIn.Quirks.Has("no-device") ? GraphicsDeviceType.Null : GraphicsDeviceType.OpenGLCore;
        public static string graphicsDeviceName => "a stand-in";
        public static int maxTextureSize => 8192;
    }

    public sealed class QualitySettings : Object
    {
        public static ColorSpace activeColorSpace { get; internal set; } = ColorSpace.Gamma;
        public static int vSyncCount { get; set; }
        public static int antiAliasing { get; set; }
        public static int globalTextureMipmapLimit { get; set; }
        public static AnisotropicFiltering anisotropicFiltering { get; set; }
        public static ShadowQuality shadows { get; set; }
        public static ShadowResolution shadowResolution { get; set; }
        public static int shadowCascades { get; set; }
        public static float shadowDistance { get; set; }
    }

    public sealed class RenderSettings : Object
    {
        public static bool fog { get; set; }
        public static Light sun { get; set; }
        public static Material skybox
        {
            get => SceneManagement.SceneManager.Active.Skybox;
            set => SceneManagement.SceneManager.Active.Skybox = value;
        }
    }

    public sealed class Resources
    {
        public static T Load<T>(string path) where T : Object => Shader.LoadByName(path) as T;
        public static AsyncOperation UnloadUnusedAssets() => new(() => { });
    }

    /// <summary>As in Unity, it completes only in a later frame.</summary>
    public class AsyncOperation
    {
        internal static readonly Queue<Action> Pending = new();

        internal AsyncOperation(Action operation) => Pending.Enqueue(operation + (() => isDone = true));

        public bool isDone { get; private set; }
    }

    public enum ColorSpace { Gamma = 0, Linear = 1 }
    public enum FullScreenMode { Windowed = 3 }
    public enum LogType { Log = 3 }
    public enum StackTraceLogType { None = 0 }
    public enum AnisotropicFiltering { Enable = 1 }
    public enum ShadowQuality { Disable = 0, All = 2 }
    public enum ShadowResolution { VeryHigh = 3 }
}

namespace UnityEngine.Rendering
{
    public sealed class GraphicsSettings : Object
    {
        public static bool lightsUseLinearIntensity { get; set; }
        public static RenderPipelineAsset currentRenderPipeline => null;
    }

    public abstract class RenderPipelineAsset : Object { }

    public enum GraphicsDeviceType { Null = 4, OpenGLCore = 17 }
}

namespace UnityEngine.SceneManagement
{
    /// <summary>A saved scene keeps its objects in memory, inactive until it is loaded again.</summary>
    sealed class SceneContent
    {
        public bool IsLoaded = true;
        public Material Skybox;

        public IEnumerable<GameObject> Objects => GameObject.All.Where(item => item.OwnerScene == this).ToArray();

        public void SetLoaded(bool loaded)
        {
            if (loaded == IsLoaded) return;
            IsLoaded = loaded;
            foreach (Component component in Objects.SelectMany(item => item.Components))
            {
                (component as Renderer)?.Blocks.Clear(); // Unity does not save them
                if (!loaded) component.InvokeCallback("OnDisable");
            }
            if (loaded)
                foreach (Component component in Objects.SelectMany(item => item.Components))
                    component.InvokeCallback("OnEnable");
        }
    }

    public struct Scene
    {
        internal SceneContent Content;

        public bool IsValid() => Content != null;
        public GameObject[] GetRootGameObjects() =>
            Content.Objects.Where(item => item.transform.Parent == null).ToArray();
    }

    public class SceneManager
    {
        internal static readonly SceneContent PersistentScene = new();
        internal static readonly Dictionary<string, SceneContent> SavedScenes = new();
        internal static SceneContent Active = new();
        internal static string[] BuildScenePaths = new string[0];

        public static int sceneCountInBuildSettings => BuildScenePaths.Length;
        public static Scene GetSceneByPath(string scenePath) => new() {
            Content = SavedScenes[scenePath].IsLoaded ? SavedScenes[scenePath] : null
        };
        public static bool SetActiveScene(Scene scene) => (Active = scene.Content).IsLoaded;
        public static AsyncOperation LoadSceneAsync(string sceneName, LoadSceneMode mode) =>
            new(() => SavedScenes[sceneName].SetLoaded(true));

        public static AsyncOperation UnloadSceneAsync(Scene scene) => new(() =>
        {
            scene.Content.SetLoaded(false);
            Active = SavedScenes[BuildScenePaths[0]];
        });
    }

    public static class SceneUtility
    {
        public static string GetScenePathByBuildIndex(int buildIndex) => SceneManager.BuildScenePaths[buildIndex];
    }

    public enum LoadSceneMode { Additive = 1 }
}
