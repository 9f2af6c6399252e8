using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Sockets;

namespace Fogtown.Core
{
    /// <summary>The command loop of one controller connection. Every message gets exactly one reply.</summary>
    public sealed class Session : IDisposable
    {
        const int TimeBudgetMilliseconds = 200, HandshakeTimeoutMilliseconds = 5_000, MaxHandshakeBytes = 1024;

        // Samples per pixel along each axis. `reference` needs path tracing, so it is not supported.
        static readonly Dictionary<string, int> samplesByQuality = new() { ["draft"] = 1, ["standard"] = 3 };

        readonly IRenderBackend backend;
        readonly ILink link;
        readonly Action<string> log;
        readonly MessageReader reader = new();
        readonly MessageWriter reply = new();
        readonly CaptureWriter captureWriter = new();
        readonly Stopwatch connectionAge = Stopwatch.StartNew();
        readonly string offeredToken;
        string requiredToken; // null once the controller has sent it
        SceneLoader loader;
        FrameApplier frameApplier;
        int samples;
        MessageKind requestKind;
        IEnumerator coroutine;

        /// <param name="requiredToken">For a link that this player accepted: the controller must send it.</param>
        /// <param name="offeredToken">For a link that this player opened: it is sent on request.</param>
        public Session(
            IRenderBackend backend, ILink link, Action<string> log,
            string requiredToken = null, string offeredToken = null)
        {
            (this.backend, this.link, this.log) = (backend, link, log);
            (this.requiredToken, this.offeredToken) = (requiredToken, offeredToken);
        }

        /// <summary>The error text of the first message that failed, or null.</summary>
        public string FirstError { get; private set; }

        public bool HasScene => frameApplier != null;

        /// <summary>Handles the received messages. It returns promptly, so that the engine's main loop runs.</summary>
        /// <returns>False once the connection has ended.</returns>
        public bool ProcessMessages()
        {
            try
            {
                if (requiredToken != null) AuthenticateController();
                else HandleMessages();
                if (reader.HasEnded && reader.IsWithinMessage) WriteError("the last message was truncated");
                return !reader.HasEnded;
            }
            catch (SocketException)
            {
                return false;
            }
            catch (InvalidDataException error)
            {
                // The message boundary is lost, so the connection is closed.
                WriteError($"the controller {error.Message}");
                try { reply.SendTo(link); }
                catch (SocketException) { }
                return false;
            }
        }

        public void Dispose() => link.Dispose();

        void AuthenticateController()
        {
            if (reader.Poll(link, MaxHandshakeBytes) is Message message)
            {
                if (!AccessToken.IsPresentedBy(message, requiredToken))
                    throw new InvalidDataException("did not send this player's token");
                requiredToken = null;
                reply.BeginMessage(MessageKind.Done);
                reply.SendTo(link);
            }
            // The player serves one connection at a time, so an idle one must not block the next.
            else if (connectionAge.ElapsedMilliseconds > HandshakeTimeoutMilliseconds)
                throw new InvalidDataException($"did not send a token within {HandshakeTimeoutMilliseconds} ms");
        }

        void HandleMessages()
        {
            var stopwatch = Stopwatch.StartNew();
            do
            {
                if (coroutine == null)
                {
                    if (reader.Poll(link, Framing.MaxBodyBytes) is not Message message) return;
                    requestKind = message.Kind;
                    coroutine = HandleMessage(message);
                }
                if (AdvanceCoroutine()) return;
                coroutine = null;
                reply.SendTo(link);
            } while (requestKind != MessageKind.Frame && stopwatch.ElapsedMilliseconds < TimeBudgetMilliseconds);
        }

        bool AdvanceCoroutine()
        {
            try
            {
                return coroutine.MoveNext();
            }
            catch (Exception error)
            {
                string reason = error is RequestException ? error.Message : error.ToString();
                WriteError($"the {requestKind.ToString().ToUpperInvariant()} message failed: {reason}");
                return false;
            }
        }

        void WriteError(string reason)
        {
            FirstError ??= reason;
            log(reason);
            reply.BeginMessage(MessageKind.Error);
            reply.AddText("message", reason);
        }

        /// <summary>A coroutine that writes the reply. Each yield waits for one engine frame.</summary>
        IEnumerator HandleMessage(Message message)
        {
            reply.BeginMessage(MessageKind.Done);
            if (message.Kind == MessageKind.Hello) WriteHello();
            else if (message.Kind == MessageKind.Authenticate && offeredToken != null)
            {
                reply.BeginMessage(MessageKind.Authenticate);
                reply.AddText("token", offeredToken);
            }
            else if (message.Kind == MessageKind.Begin || message.Kind == MessageKind.Open)
            {
                (loader, frameApplier) = (null, null);
                if (!samplesByQuality.TryGetValue(message.ReadText("quality"), out samples))
                    throw new RequestException(
                        $"this player supports only the qualities {string.Join(" and ", samplesByQuality.Keys)}");
                string scenePath = message.Kind == MessageKind.Open ? FindScenePath(message.ReadText("scene")) : null;
                int slotCount = scenePath == null ? 0 : message.ReadInteger("slots", 1, 1 << 24);
                message.RequireAllRead();
                foreach (var _ in backend.ClearScene()) yield return null;
                if (scenePath == null) loader = new SceneLoader(backend);
                else
                {
                    foreach (var _ in backend.OpenScene(scenePath, slotCount)) yield return null;
                    frameApplier = new FrameApplier(backend, Array.Empty<InstanceData>());
                }
            }
            else if (message.Kind == MessageKind.Frame && frameApplier != null) CaptureFrame(message);
            else if (message.Kind == MessageKind.Scene && loader != null)
                (frameApplier, loader) = (loader.FinishScene(message), null);
            else if (loader == null || !loader.TryAdd(message)) throw new RequestException("it is out of order");
        }

        void WriteHello()
        {
            DeviceInfo deviceInfo = backend.GetDeviceInfo();
            reply.BeginMessage(MessageKind.Hello);
            reply.AddText("renderer", "unity");
            reply.AddText("device", deviceInfo.Device);
            reply.AddText("qualities", string.Join(" ", samplesByQuality.Keys));
            reply.AddIntegers("largest_side")[0] =
                Math.Min(PinholeCamera.MaxSide, deviceInfo.MaxTextureSize / samplesByQuality.Values.Max());
            reply.AddText("scenes", string.Join("\n", deviceInfo.Scenes));
            reply.AddText("log", deviceInfo.LogPath);
        }

        string FindScenePath(string name) =>
            backend.GetDeviceInfo().Scenes
                .FirstOrDefault(path => path == name || Path.GetFileNameWithoutExtension(path) == name)
            ?? throw new RequestException($"this player has no scene '{name}'");

        void CaptureFrame(Message message)
        {
            var pinhole = new PinholeCamera(message);
            string[] planes = message.ReadText("wants").Split(' ', StringSplitOptions.RemoveEmptyEntries);
            frameApplier.ApplyFrame(message);
            message.RequireAllRead();
            captureWriter.WriteCapture(backend, pinhole, samples, planes, reply);
        }
    }
}
