"""Emulates the gRPC client of ML-Agents' C# package. Side-channel bytes are relayed over stdin and stdout."""

import struct
import sys

import grpc
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub


def create_message():
    message = UnityMessageProto()
    message.header.status = 200
    return message


def create_step_message(side_channel, is_first_step):
    message = create_message()
    message.unity_output.rl_output.side_channel = side_channel
    observation = message.unity_output.rl_output.agentInfos["SideChannelAgent"].value.add().observations.add(shape=[1])
    observation.float_data.data.append(0)
    if is_first_step:
        brain = message.unity_output.rl_initialization_output.brain_parameters.add(
            brain_name="SideChannelAgent", is_training=True
        )
        brain.action_spec.num_continuous_actions = 1
    return message


def run_relay(port):
    # No message size options, as in Unity, so the receive limit is 4 MiB.
    channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
    exchange, handshake = UnityToExternalProtoStub(channel).Exchange, create_message()
    handshake.unity_output.rl_initialization_output.communication_version = "1.5.0"
    handshake.unity_output.rl_initialization_output.capabilities.baseRLCapabilities = True
    exchange(handshake)
    response, is_first_step = exchange(create_message()), True
    while response.header.status == 200:
        data = response.unity_input.rl_input.side_channel
        sys.stdout.buffer.write(struct.pack("<i", len(data)) + data)
        sys.stdout.buffer.flush()
        if not (length_prefix := sys.stdin.buffer.read(4)):
            return
        response, is_first_step = (
            exchange(create_step_message(sys.stdin.buffer.read(*struct.unpack("<i", length_prefix)), is_first_step)),
            False,
        )


if __name__ == "__main__":
    try:
        run_relay(sys.argv[1])
    except grpc.RpcError as error:
        sys.exit(error.details())
