using System.IO;
using System.Linq;
using Fogtown.Core;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;

namespace Fogtown.Editing
{
    /// <summary>Saves a city from `fogtown export-scene` as an ordinary scene, with its meshes and materials.</summary>
    public static class CityImport
    {
        [MenuItem("Fogtown/Import City...")]
        public static void ShowImportDialog()
        {
            if (!ProjectSetup.MayReplaceOpenScene()) return;
            string file = EditorUtility.OpenFilePanel("A file from `fogtown export-scene`", "", "fogtown");
            if (string.IsNullOrEmpty(file)) return;
            try
            {
                Debug.Log($"fogtown: saved {ImportCity(file)}.");
            }
            catch (RequestException error)
            {
                EditorUtility.DisplayDialog("The city was not imported", error.Message, "OK");
            }
        }

        /// <returns>The path of the new scene, which has the file's name.</returns>
        static string ImportCity(string file)
        {
            string name = Path.GetFileNameWithoutExtension(file), directory = $"Assets/Cities/{name}",
                   path = $"{directory}/{name}.unity";
            if (Directory.Exists(directory))
                throw new RequestException($"{directory} exists already; rename the file, or delete that directory.");
            ProjectSetup.PrepareProject();
            var scene = EditorSceneManager.NewScene(NewSceneSetup.EmptyScene, NewSceneMode.Single);
            BuiltScene builtScene = ReadCity(file);
            ProjectSetup.CreateAssetDirectory(directory);
            // In two batches, because a material can reference only a texture that is already an asset.
            SaveAssets(builtScene.Assets.Where(asset => asset is not Material).ToArray(), directory, "asset");
            SaveAssets(builtScene.Assets.Where(asset => asset is Material).ToArray(), directory, "mat");
            if (!EditorSceneManager.SaveScene(scene, path)) throw new RequestException($"Cannot save {path}.");
            ProjectSetup.PrepareProject();
            return path;
        }

        static BuiltScene ReadCity(string file)
        {
            var backend = new UnityRenderBackend(forSaving: true);
            using var session = new Session(backend, new FileLink(file), _ => { });
            while (session.ProcessMessages() && session.FirstError == null) { }
            if (session.FirstError == null && session.HasScene) return backend.BuiltScene;
            backend.BuiltScene.Clear();
            throw new RequestException(
                $"{file} is not a complete city from `fogtown export-scene`: "
                + $"{session.FirstError ?? "it has no scene"}.");
        }

        static void SaveAssets(Object[] assets, string directory, string extension)
        {
            AssetDatabase.StartAssetEditing();
            try
            {
                for (int index = 0; index < assets.Length; index++)
                {
                    string name = string.Concat(assets[index].name.Take(60)
                        .Select(character => char.IsLetterOrDigit(character) ? character : '_'));
                    AssetDatabase.CreateAsset(
                        assets[index], $"{directory}/{assets[index].GetType().Name} {name} {index}.{extension}");
                }
            }
            finally
            {
                AssetDatabase.StopAssetEditing();
            }
        }
    }
}
