// The Editor API. A build copies the launcher script, which starts this program again as a player.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using UnityEngine;
using UnityEngine.SceneManagement;
using Object = UnityEngine.Object;

namespace UnityEditor
{
    public sealed class MenuItem : Attribute
    {
        public string menuItem;

        public MenuItem(string itemName) => menuItem = itemName;
    }

    public sealed class EditorApplication
    {
        public static bool isPlaying { get; set; }
        public static void EnterPlaymode() => isPlaying = true;
        public static void Exit(int returnValue) => Environment.Exit(returnValue);
    }

    public class EditorUtility
    {
        public static string OpenFilePanel(string title, string directory, string extension) =>
            Environment.GetEnvironmentVariable("STANDIN_CHOSEN_FILE");

        public static bool DisplayDialog(string title, string message, string ok)
        {
            Debug.Log($"{title}: {message}");
            return true;
        }
    }

    public sealed class PlayerSettings : Object
    {
        public static string productName { get; set; }
        public static ColorSpace colorSpace
        {
            get => QualitySettings.activeColorSpace;
            set => QualitySettings.activeColorSpace = value;
        }
        public static bool runInBackground { get; set; }
        public static FullScreenMode fullScreenMode { get; set; }
    }

    public sealed class AssetDatabase
    {
        public static void Refresh() { }
        public static void SaveAssets() { }
        public static void StartAssetEditing() { }
        public static void StopAssetEditing() { }
        public static string[] FindAssets(string filter, string[] searchInFolders) =>
            SceneManager.SavedScenes.Keys.ToArray();
        public static string GUIDToAssetPath(string guid) => guid;

        public static void CreateAsset(Object asset, string path)
        {
            if (asset is Mesh { IsReadable : false } or Texture2D { IsReadable : false })
                throw new ArgumentException($"{path} is not readable.");
            foreach (object value in (asset as Material)?.Values.Values ?? Enumerable.Empty<object>())
                RequireSaved(value);
            File.Open(path, FileMode.CreateNew).Dispose();
            asset.IsAsset = true;
        }

        internal static void RequireSaved(object value)
        {
            if (value is Object { IsAsset : false } unsaved and not Component)
                throw new ArgumentException($"'{unsaved.name}' is not an asset.");
        }
    }

    public class EditorBuildSettingsScene
    {
        public EditorBuildSettingsScene(string path, bool enabled) => this.path = path;
        public string path { get; set; }
    }

    public class EditorBuildSettings : Object
    {
        public static EditorBuildSettingsScene[] scenes
        {
            set => SceneManager.BuildScenePaths = value.Select(scene => scene.path).ToArray();
        }
    }

    public class EditorUserBuildSettings : Object
    {
        public static BuildTarget activeBuildTarget => BuildTarget.StandaloneLinux64;
    }

    public struct BuildPlayerOptions
    {
        public string[] scenes { get; set; }
        public string locationPathName { get; set; }
        public BuildTarget target { get; set; }
        public BuildTargetGroup targetGroup { get; set; }
        public BuildOptions options { get; set; }
    }

    public class BuildPipeline
    {
        public static Build.Reporting.BuildReport BuildPlayer(BuildPlayerOptions buildPlayerOptions)
        {
            if (StandIn.Quirks.Has("build-fails"))
                return new() { summary = new() { result = Build.Reporting.BuildResult.Failed, totalErrors = 1 } };
            Directory.CreateDirectory(Path.GetDirectoryName(buildPlayerOptions.locationPathName));
            File.Copy(
                Environment.GetEnvironmentVariable("STANDIN_LAUNCHER"), buildPlayerOptions.locationPathName, true);
            return new() { summary = new() { result = Build.Reporting.BuildResult.Succeeded } };
        }
    }

    public enum BuildTarget { StandaloneLinux64 = 24 }
    public enum BuildTargetGroup { Standalone = 1 }
    public enum BuildOptions { StrictMode = 1 << 21 }
}

namespace UnityEditor.Build.Reporting
{
    public sealed class BuildReport : Object
    {
        public BuildSummary summary { get; internal set; }
    }

    public struct BuildSummary
    {
        public BuildResult result { get; internal set; }
        public int totalErrors { get; internal set; }
    }

    public enum BuildResult { Succeeded = 1, Failed = 2 }
}

namespace UnityEditor.SceneManagement
{
    public sealed class EditorSceneManager : SceneManager
    {
        public static bool SaveCurrentModifiedScenesIfUserWantsTo() => true;
        public static Scene NewScene(NewSceneSetup setup, NewSceneMode mode) => SwitchScene(new SceneContent());
        public static Scene OpenScene(string scenePath, OpenSceneMode mode) => SwitchScene(SavedScenes[scenePath]);

        public static bool SaveScene(Scene scene, string dstScenePath)
        {
            AssetDatabase.RequireSaved(scene.Content.Skybox);
            foreach (Component component in scene.Content.Objects.SelectMany(item => item.Components))
            {
                AssetDatabase.RequireSaved((component as MeshFilter)?.sharedMesh);
                foreach (Material material in (component as Renderer)?.sharedMaterials ?? new Material[0])
                    AssetDatabase.RequireSaved(material);
                foreach (FieldInfo field in component.GetType().GetFields())
                    AssetDatabase.RequireSaved(field.GetValue(component));
            }
            File.Create(dstScenePath).Dispose();
            SavedScenes[dstScenePath] = scene.Content;
            return true;
        }

        static Scene SwitchScene(SceneContent content)
        {
            Active.SetLoaded(false);
            (Active = content).SetLoaded(true);
            return new Scene { Content = content };
        }
    }

    public enum NewSceneSetup { EmptyScene = 0 }
    public enum NewSceneMode { Single = 0 }
    public enum OpenSceneMode { Single = 0 }
}
