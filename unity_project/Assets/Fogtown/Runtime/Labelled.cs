using UnityEngine;

namespace Fogtown
{
    /// <summary>Cityscapes' label ids, as in dataset_spec/classes.py.</summary>
    public enum Label
    {
        Unlabeled = 0, Static = 4, Dynamic = 5, Ground = 6, Road = 7, Sidewalk = 8, Parking = 9, Building = 11,
        Wall = 12, Fence = 13, GuardRail = 14, Bridge = 15, Pole = 17, TrafficLight = 19, TrafficSign = 20,
        Vegetation = 21, Terrain = 22, Person = 24, Rider = 25, Car = 26, Truck = 27, Bus = 28, Motorcycle = 32,
        Bicycle = 33,
    }

    /// <summary>Assigns a class and an instance id to this GameObject and its descendants.</summary>
    [AddComponentMenu("Fogtown/Labelled")]
    public sealed class Labelled : MonoBehaviour
    {
        [Tooltip("Unlabeled keeps the parent's class, or the classes that a mesh from fogtown has.")]
        public Label label;

        [Tooltip("Gives all descendants one instance id. Ids count from 1, in the order of the Hierarchy.")]
        public bool isObject;
    }
}
