using Fogtown.Core;
using UnityEngine;
using UnityEngine.SceneManagement;

namespace Fogtown
{
    /// <summary>Prepares a user scene, so that the id output holds each object's id and class.</summary>
    public sealed class SceneLabels
    {
        readonly MaterialPropertyBlock block = new MaterialPropertyBlock();
        int objectCount;

        public static void ApplyLabels(Scene scene, int slotCount)
        {
            var labels = new SceneLabels();
            foreach (GameObject root in scene.GetRootGameObjects())
                labels.VisitNode(root.transform, 0, Label.Unlabeled);
            if (labels.objectCount >= slotCount)
                throw new RequestException($"the scene has {labels.objectCount} objects; the limit is {slotCount - 1}");
        }

        void VisitNode(Transform node, int objectId, Label label)
        {
            if (!node.gameObject.activeSelf) return;
            if (node.TryGetComponent(out Labelled labelled))
            {
                if (labelled.isObject) objectId = ++objectCount;
                if (labelled.label != Label.Unlabeled) label = labelled.label;
            }
            if (node.TryGetComponent(out Renderer renderer) && renderer.enabled)
            {
                bool fromVertices = label == Label.Unlabeled && node.TryGetComponent(out MeshInstance _);
                AssignIds(renderer, new Vector4(objectId, 0, fromVertices ? 1 : 0, (int)label));
            }
            if (node.TryGetComponent(out Terrain terrain) && terrain.enabled)
                AssignIds(terrain, new Vector4(objectId, 0, 0, (int)label));
            for (int child = 0; child < node.childCount; child++) VisitNode(node.GetChild(child), objectId, label);
        }

        void AssignIds(Renderer renderer, Vector4 ids)
        {
            if (!(renderer is MeshRenderer || renderer is SkinnedMeshRenderer))
                throw new RequestException(
                    $"'{renderer.name}' is a {renderer.GetType().Name}, which has no exact depth; disable it");
            renderer.GetPropertyBlock(block);
            block.SetVector("_FogtownIds", ids);
            renderer.SetPropertyBlock(block);
            // Unity's opaque materials have a cutoff too, which must not apply.
            block.SetFloat("_FogtownCutsOut", 1);
            Material[] materials = renderer.sharedMaterials;
            for (int index = 0; index < materials.Length; index++)
                if (materials[index] != null && materials[index].GetTag("RenderType", false) == "TransparentCutout")
                    renderer.SetPropertyBlock(block, index);
        }

        void AssignIds(Terrain terrain, Vector4 ids)
        {
            TerrainData data = terrain.terrainData;
            if (terrain.drawTreesAndFoliage && (data.treeInstanceCount > 0 || data.detailPrototypes.Length > 0))
                throw new RequestException(
                    $"the trees and grass of '{terrain.name}' have no exact depth; place them as GameObjects");
            terrain.drawInstanced = false; // an instanced terrain renders flat with a replacement shader
            var terrainBlock = new MaterialPropertyBlock();
            terrainBlock.SetVector("_FogtownIds", ids);
            terrain.SetSplatMaterialPropertyBlock(terrainBlock);
        }
    }
}
