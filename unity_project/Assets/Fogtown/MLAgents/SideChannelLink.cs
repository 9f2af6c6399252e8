using System;
using System.IO;
using Fogtown.Core;
using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;
using Unity.MLAgents.SideChannels;
using UnityEngine;

[assembly: UnityEngine.Scripting.AlwaysLinkAssembly]

namespace Fogtown.MLAgents
{
    /// <summary>Carries the protocol's byte stream over an ML-Agents side channel.</summary>
    public sealed class SideChannelLink : ILink
    {
        readonly RawBytesChannel channel = new RawBytesChannel(new Guid("6f0c7a52-3b1d-4e8a-9c44-f09704b1a7e5"));
        readonly MemoryStream received = new MemoryStream();
        SideChannelAgent agent;

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        static void RegisterLinkFactory() => Player.OpenSideChannel = OpenLink;

        static ILink OpenLink()
        {
            if (!Application.isEditor && Host.GetOption(Environment.GetCommandLineArgs(), "--mlagents-port") == null)
                return null;
            var link = new SideChannelLink();
            // Before the Academy is initialized, because its handshake already delivers the first message.
            SideChannelManager.RegisterSideChannel(link.channel);
            Academy.Instance.AutomaticSteppingEnabled = false;
            if (!Academy.Instance.IsCommunicatorOn)
            {
                link.Dispose();
                return null;
            }
            var agentObject = new GameObject("SideChannelAgent");
            agentObject.AddComponent<BehaviorParameters>().BrainParameters.ActionSpec = ActionSpec.MakeContinuous(1);
            link.agent = agentObject.AddComponent<SideChannelAgent>();
            return link;
        }

        /// <summary>If no bytes are buffered, it steps the environment, which flushes writes and blocks.</summary>
        public int Read(byte[] buffer, int offset, int maxCount)
        {
            if (received.Position == received.Length && !ReceiveChunks())
            {
                agent.RequestDecision();
                Academy.Instance.EnvironmentStep();
                ReceiveChunks();
            }
            return received.Read(buffer, offset, maxCount);
        }

        public void Write(byte[] data, int length) => channel.SendRawBytes(data.AsSpan(0, length).ToArray());

        public void Dispose() => SideChannelManager.UnregisterSideChannel(channel);

        bool ReceiveChunks()
        {
            received.SetLength(0);
            foreach (byte[] chunk in channel.GetAndClearReceivedMessages()) received.Write(chunk, 0, chunk.Length);
            received.Position = 0;
            return received.Length > 0;
        }
    }
}
