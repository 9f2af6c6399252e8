using System;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Fogtown.Core;
using UnityEditor;
using UnityEditor.Build.Reporting;
using UnityEditor.SceneManagement;
using UnityEngine;
using UnityEngine.Rendering;

namespace Fogtown.Editing
{
    /// <summary>Creates the project settings, the first scene and the player build, with no manual steps.</summary>
    public static class ProjectSetup
    {
        const string GeneratedDirectory = "Assets/Generated", PlayerScene = GeneratedDirectory + "/FogtownPlayer.unity";

        /// <summary>`fogtown unity build` runs this in batch mode.</summary>
        public static void BuildPlayer()
        {
            int exitStatus = 1;
            try
            {
                WritePlayerScene();
                BuildReport report = BuildPipeline.BuildPlayer(new BuildPlayerOptions
                {
                    scenes = PrepareProject(),
                    locationPathName = Host.GetOption(Environment.GetCommandLineArgs(), "--fogtown-output"),
                    target = EditorUserBuildSettings.activeBuildTarget,
                    targetGroup = BuildTargetGroup.Standalone,
                    options = BuildOptions.StrictMode, // otherwise a shader compile error is only logged
                });
                Debug.Log(
                    $"fogtown: the build ended as {report.summary.result}, with {report.summary.totalErrors} errors.");
                if (report.summary.result == BuildResult.Succeeded) exitStatus = 0;
            }
            catch (Exception error)
            {
                Debug.Log($"fogtown: the build failed: {error}");
            }
            EditorApplication.Exit(exitStatus);
        }

        [MenuItem("Fogtown/Serve from the Editor")]
        public static void ServeFromEditor()
        {
            if (!MayReplaceOpenScene()) return;
            WritePlayerScene();
            PrepareProject();
            EditorSceneManager.OpenScene(PlayerScene, OpenSceneMode.Single);
            EditorApplication.EnterPlaymode();
        }

        public static bool MayReplaceOpenScene() =>
            !EditorApplication.isPlaying && EditorSceneManager.SaveCurrentModifiedScenesIfUserWantsTo();

        /// <returns>The scenes to build: the player's bootstrap scene, then every other scene under Assets.</returns>
        public static string[] PrepareProject()
        {
            PlayerSettings.productName = "fogtown-player";
            PlayerSettings.colorSpace = ColorSpace.Linear;
            PlayerSettings.runInBackground = true;
            PlayerSettings.fullScreenMode = FullScreenMode.Windowed;
            GraphicsSettings.lightsUseLinearIntensity = true;
            if (!File.Exists(PlayerScene)) WritePlayerScene();
            string[] scenes = AssetDatabase.FindAssets("t:Scene", new[] { "Assets" })
                                  .Select(guid => AssetDatabase.GUIDToAssetPath(guid))
                                  .Where(path => path != PlayerScene)
                                  .OrderBy(path => path, StringComparer.Ordinal)
                                  .Prepend(PlayerScene)
                                  .ToArray();
            EditorBuildSettings.scenes = scenes.Select(path => new EditorBuildSettingsScene(path, true)).ToArray();
            AssetDatabase.SaveAssets();
            return scenes;
        }

        /// <summary>Replaces the open scene.</summary>
        static void WritePlayerScene()
        {
            CreateAssetDirectory(GeneratedDirectory);
            AssetDatabase.SaveAssets();
            var scene = EditorSceneManager.NewScene(NewSceneSetup.EmptyScene, NewSceneMode.Single);
            new GameObject("Fogtown").AddComponent<Player>().assetChecksum = ComputeAssetChecksum();
            if (!EditorSceneManager.SaveScene(scene, PlayerScene)) throw new IOException($"Cannot save {PlayerScene}.");
        }

        /// <summary>Of the paths and contents of the files under Assets, except the bootstrap scene.</summary>
        static string ComputeAssetChecksum()
        {
            using var sha256 = SHA256.Create();
            var listing = new StringBuilder();
            var paths = Directory.EnumerateFiles("Assets", "*", SearchOption.AllDirectories)
                            .Select(path => path.Replace('\\', '/'))
                            .Where(path => !path.StartsWith(PlayerScene, StringComparison.Ordinal))
                            .OrderBy(path => path, StringComparer.Ordinal);
            foreach (string path in paths)
            {
                using var file = File.OpenRead(path);
                listing.Append($"{path} {Convert.ToBase64String(sha256.ComputeHash(file))}\n");
            }
            byte[] checksum = sha256.ComputeHash(Encoding.UTF8.GetBytes(listing.ToString()));
            return BitConverter.ToString(checksum, 0, 8).Replace("-", "").ToLowerInvariant();
        }

        public static void CreateAssetDirectory(string path)
        {
            Directory.CreateDirectory(path);
            AssetDatabase.Refresh();
        }
    }
}
