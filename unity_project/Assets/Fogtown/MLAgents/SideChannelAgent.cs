using Unity.MLAgents;
using Unity.MLAgents.Sensors;

namespace Fogtown.MLAgents
{
    /// <summary>Side channels transfer data only when an Agent requests a decision, which is all this does.</summary>
    public sealed class SideChannelAgent : Agent
    {
        public override void CollectObservations(VectorSensor sensor) => sensor.AddObservation(0f);
    }
}
