// A stand-in for Unity, which runs the real player code and shaders. It verifies that they agree with the
// controller and with Unity's API as it is documented. It cannot show what Unity itself does.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

namespace StandIn
{
    /// <summary>Behaviour variants and injected faults, from $STANDIN_QUIRKS.</summary>
    static class Quirks
    {
        static readonly string[] enabled = (Environment.GetEnvironmentVariable("STANDIN_QUIRKS") ?? "").Split(' ');

        /// <summary>With `frozen`, the first frame is repeated without rendering, so that only the link is
        /// timed.</summary>
        public static bool IsFrozen { get; set; }

        public static bool Has(string quirk) => enabled.Contains(quirk);
    }

    static class Program
    {
        static int Main(string[] arguments)
        {
            string GetOption(string name) => arguments.SkipWhile(argument => argument != name).Skip(1).FirstOrDefault();
            MethodInfo[] methods =
                Directory.GetFiles(AppContext.BaseDirectory, "Fogtown.*.dll")
                    .Where(path => !(path.Contains("MLAgents") && Quirks.Has("no-mlagents")))
                    .SelectMany(path => Assembly.LoadFrom(path).GetTypes())
                    .SelectMany(
                        type => type.GetMethods(BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic))
                    .ToArray();
            void InvokeMenuItem(string item) =>
                methods.Single(method => method.GetCustomAttribute<MenuItem>()?.menuItem == item).Invoke(null, null);

            // A player has no project, so it recreates its scenes in a temporary directory.
            Directory.SetCurrentDirectory(
                GetOption("-projectPath")
                ?? Directory.CreateDirectory(Path.Combine(
                    Environment.GetEnvironmentVariable("STANDIN_DIRECTORY"), Path.GetRandomFileName())).FullName);
            if (GetOption("-executeMethod") is string name)
            {
                methods.Single(method => $"{method.DeclaringType.FullName}.{method.Name}" == name && method.IsPublic)
                    .Invoke(null, null);
                return 0;
            }
            InvokeMenuItem("Fogtown/Import City...");
            if (Quirks.Has("edited")) EditCity(methods);
            InvokeMenuItem("Fogtown/Serve from the Editor");
            Application.isEditor = !arguments.Contains("-batchmode");
            foreach (MethodInfo method in methods.Where(
                         method => method.IsDefined(typeof(RuntimeInitializeOnLoadMethodAttribute))))
                method.Invoke(null, null);
            while (EditorApplication.isPlaying && Application.ExitStatus == null) RunFrame();
            return Application.ExitStatus ?? 1;
        }

        /// <summary>Simulates a user's edits to the imported city.</summary>
        static void EditCity(MethodInfo[] methods)
        {
            Transform scenery = GameObject.All.Single(item => item.name == "Scenery").transform;
            Type labelledType =
                methods.Select(method => method.Module.GetType("Fogtown.Labelled")).First(type => type != null);
            Component wall = scenery.GetChild(2).gameObject.Add(labelledType);
            labelledType.GetField("label").SetValue(wall, 13);
            labelledType.GetField("isObject").SetValue(wall, true);
            Object.DestroyImmediate(scenery.GetChild(1).gameObject);
            if (Quirks.Has("particles")) new GameObject("Smoke").AddComponent<Renderer>();
        }

        static void RunFrame()
        {
            foreach (MonoBehaviour behaviour in GameObject.FindLoaded<MonoBehaviour>().ToArray())
            {
                if (behaviour == null) continue;
                if (!behaviour.Started) behaviour.InvokeCallback("Start");
                behaviour.Started = true;
                behaviour.InvokeCallback("Update");
            }
            Quirks.IsFrozen = Quirks.Has("frozen") && Shader.Globals.ContainsKey("_FogtownGrid");
            while (AsyncOperation.Pending.TryDequeue(out Action finish)) finish();
        }
    }
}
