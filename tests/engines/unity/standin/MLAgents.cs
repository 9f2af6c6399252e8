// ML-Agents' C# API, declared as in its 3.0 source. grpc_relay.py makes the gRPC calls, over a pipe.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Unity.MLAgents.SideChannels;
using UnityEngine;

namespace Unity.MLAgents
{
    public class Academy
    {
        static readonly Lazy<Academy> instance = new(() => new Academy());
        internal Agent RequestingAgent;
        readonly Process relay;

        Academy()
        {
            string port = Environment.GetCommandLineArgs()
                .SkipWhile(argument => argument != "--mlagents-port").Skip(1).FirstOrDefault();
            if (port == null) return;
            relay = Process.Start(new ProcessStartInfo(Environment.GetEnvironmentVariable("STANDIN_RELAY"), port)
            {
                RedirectStandardInput = true, RedirectStandardOutput = true,
            });
            ReceiveMessages();
        }

        public static Academy Instance => instance.Value;
        public bool IsCommunicatorOn => relay != null;
        public bool AutomaticSteppingEnabled { get; set; }

        public void EnvironmentStep()
        {
            if (RequestingAgent == null) return;
            RequestingAgent.CollectObservations(new Sensors.VectorSensor());
            RequestingAgent = null;
            var framed = new MemoryStream();
            var writer = new BinaryWriter(framed);
            foreach (SideChannel channel in SideChannelManager.Channels)
                while (channel.Outgoing.TryDequeue(out byte[] message))
                {
                    writer.Write(channel.ChannelId.ToByteArray());
                    writer.Write(message.Length);
                    writer.Write(message);
                }
            relay.StandardInput.BaseStream.Write(BitConverter.GetBytes((int)framed.Length));
            framed.WriteTo(relay.StandardInput.BaseStream);
            relay.StandardInput.BaseStream.Flush();
            ReceiveMessages();
        }

        void ReceiveMessages()
        {
            var reader = new BinaryReader(relay.StandardOutput.BaseStream);
            byte[] lengthPrefix = reader.ReadBytes(4);
            if (lengthPrefix.Length < 4) Environment.Exit(0); // the Academy quits when the trainer disconnects
            for (int remainingBytes = BitConverter.ToInt32(lengthPrefix); remainingBytes > 0;)
            {
                var id = new Guid(reader.ReadBytes(16));
                byte[] message = reader.ReadBytes(reader.ReadInt32());
                SideChannelManager.Channels.Find(channel => channel.ChannelId == id)?.Incoming.Add(message);
                remainingBytes -= 20 + message.Length;
            }
        }
    }

    public class Agent : MonoBehaviour
    {
        public void RequestDecision() => Academy.Instance.RequestingAgent = this;
        public virtual void CollectObservations(Sensors.VectorSensor sensor) { }
    }
}

namespace Unity.MLAgents.SideChannels
{
    public abstract class SideChannel
    {
        internal readonly Queue<byte[]> Outgoing = new();
        internal List<byte[]> Incoming = new();

        public Guid ChannelId { get; protected set; }
    }

    public class RawBytesChannel : SideChannel
    {
        public RawBytesChannel(Guid channelId) => ChannelId = channelId;
        public void SendRawBytes(byte[] data) => Outgoing.Enqueue(data);

        public IList<byte[]> GetAndClearReceivedMessages()
        {
            List<byte[]> messages = Incoming;
            Incoming = new();
            return messages;
        }
    }

    public static class SideChannelManager
    {
        internal static readonly List<SideChannel> Channels = new();

        public static void RegisterSideChannel(SideChannel sideChannel) => Channels.Add(sideChannel);
        public static void UnregisterSideChannel(SideChannel sideChannel) => Channels.Remove(sideChannel);
    }
}

namespace Unity.MLAgents.Sensors
{
    public class VectorSensor
    {
        public void AddObservation(float observation) { }
    }
}

namespace Unity.MLAgents.Actuators
{
    public struct ActionSpec
    {
        public static ActionSpec MakeContinuous(int numActions) => default;
    }
}

namespace Unity.MLAgents.Policies
{
    public class BehaviorParameters : MonoBehaviour
    {
        public BrainParameters BrainParameters { get; internal set; } = new();
    }

    public class BrainParameters
    {
        public Actuators.ActionSpec ActionSpec { get; set; }
    }
}
