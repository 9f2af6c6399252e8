using UnityEngine;

namespace Fogtown
{
    /// <summary>An instance of a fogtown mesh, whose vertices store their triangle's index and class.</summary>
    [ExecuteAlways]
    [RequireComponent(typeof(MeshRenderer))]
    public sealed class MeshInstance : MonoBehaviour
    {
        static MaterialPropertyBlock block;

        [Tooltip("Multiplies the materials that are tinted, such as a car's paint.")]
        public Color tint = Color.white;

        [Tooltip("Bit mask of active lamps: red 1, yellow 2, green 4, brake 8, left 16, right 32, night 64.")]
        public int lamps;

        int slot, firstBone = -1;

        public void SetSlot(int slot)
        {
            this.slot = slot;
            UpdatePropertyBlock();
        }

        public void SetLamps(int lamps)
        {
            if (lamps == this.lamps) return;
            this.lamps = lamps;
            UpdatePropertyBlock();
        }

        public void SetBones(int firstBone, float boundingRadius)
        {
            this.firstBone = firstBone;
            // Unity culls by bounds, which do not account for the skinning in the vertex shader.
            GetComponent<MeshRenderer>().localBounds =
                new Bounds(new Vector3(0, 0, 0), new Vector3(2, 2, 2) * boundingRadius);
            UpdatePropertyBlock();
        }

        void OnEnable() => UpdatePropertyBlock();

        void OnValidate() => UpdatePropertyBlock();

        // Unity does not save property blocks.
        void UpdatePropertyBlock()
        {
            block ??= new MaterialPropertyBlock();
            block.SetVector("_FogtownTint", tint.ToLinear());
            block.SetVector("_FogtownState", new Vector4(lamps, firstBone + 1, 0, 0));
            block.SetVector("_FogtownIds", new Vector4(slot, 1, 0, 0));
            GetComponent<MeshRenderer>().SetPropertyBlock(block);
        }
    }
}
