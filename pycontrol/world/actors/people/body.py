"""A clothed person as one skinned mesh, merged from cached parts."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import WHITE, Material, Mesh
from pycontrol.scene.skinning.binding import merge_meshes
from pycontrol.world.actors.people import bags, hair, head, limbs, tops
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import APPEARANCE_COUNT, HAND_BAGS, Appearance
from pycontrol.world.actors.people.fabrics import texture_cloth_material
from pycontrol.world.actors.people.face import FACE, build_face_material
from pycontrol.world.actors.people.folds import GARMENT_TYPES
from pycontrol.world.actors.people.primitives import mirror_skinned_mesh, tint_mesh
from pycontrol.world.modelling.texturing import smoothstep

_HEM_SCALE_Z = 0.72
_TORSO_EXTENT_M = np.array([0.13, 0.2, 0.0])


@lru_cache(2 * APPEARANCE_COUNT)
def build_person_mesh(appearance: Appearance, label: Label = Label.PERSON) -> Mesh:
    """All triangles have `label`, because Cityscapes counts whatever a person carries as part of the person."""
    scaled_parts = [
        _scale_girth(part, appearance.girth)
        for part in (*_build_torso_parts(appearance), *_build_leg_parts(appearance))
    ]
    mesh = merge_meshes(
        [*_build_head_parts(appearance), *scaled_parts, *_build_arm_parts(appearance), *_build_shoe_parts(appearance)]
    )
    widths = [1, appearance.shoulder_width, appearance.shoulder_width, appearance.head_width]
    positions = mesh.positions * np.float32(appearance.scale)
    positions[:, 1] *= np.interp(mesh.positions[:, 2], [0.9, 1.3, 1.42, 1.48], widths)
    mesh = replace(mesh, positions=positions, materials=tuple(_texture_material(m, appearance) for m in mesh.materials))
    if appearance.umbrella_color:
        rng = np.random.default_rng([appearance.texture_seed, 4, appearance.seed])
        umbrella = bags.build_umbrella(appearance.umbrella_color, rng)
        scale = np.float32(appearance.scale)
        umbrella = replace(umbrella, positions=umbrella.positions * scale, thin_segments=umbrella.thin_segments[:0])
        mesh = merge_meshes([mesh, umbrella])
    return replace(mesh, labels=np.full_like(mesh.labels, label))


def _texture_material(material: Material, appearance: Appearance) -> Material:
    """Replace an untextured material of a cached part by one with the city's textures."""
    seed = appearance.texture_seed
    if material is FACE.material:
        return build_face_material(appearance.female, appearance.face, seed)
    if material is hair.HAIR.material:
        return hair.build_hair_material(seed)
    if material.name in GARMENT_TYPES:
        return texture_cloth_material(material, appearance.pattern if material.tinted else "none", seed)
    return material


def _scale_hem(part: Mesh, factor: float) -> Mesh:
    """Scale the length of a coat below the hips by `factor`."""
    positions = part.positions.copy()
    positions[:, 2] += (1 - factor) * np.maximum(_HEM_SCALE_Z - positions[:, 2], 0)
    return replace(part, positions=positions)


def _scale_girth(part: Mesh, girth: float) -> Mesh:
    weight = np.interp(part.positions[:, 2:], [0.3, 0.8, 1.05, 1.4], [0, 0.5, 1.4, 0]) * [1.5, 0.8, 0]
    # Bags lie beyond `_TORSO_EXTENT_M`, so they are displaced and keep their size.
    offsets = np.clip(part.positions, -_TORSO_EXTENT_M, _TORSO_EXTENT_M) * (girth - 1) * weight
    return replace(part, positions=part.positions + offsets)


def _build_head_parts(appearance: Appearance) -> list[Mesh]:
    parts = [
        tint_mesh(part, appearance.skin)
        for part in (head.build_head(appearance.female, appearance.face), head.build_neck(appearance.female))
    ]
    if appearance.hat not in ("helmet", "hood") and appearance.hair != "bald":
        parts.append(
            tint_mesh(
                hair.build_hair(appearance.hair, appearance.seed // 2 % 2, appearance.hat != "none"),
                appearance.hair_color,
            )
        )
    if appearance.hat != "none":
        parts.append(
            tint_mesh(
                hair.build_hat(appearance.hat),
                WHITE if appearance.hat == "hood" else appearance.hat_color,
            )
        )
    return parts + [head.build_mask()] * appearance.masked + [head.build_glasses()] * appearance.glasses


def _build_torso_parts(appearance: Appearance) -> list[Mesh]:
    parts = [_scale_hem(tops.build_top(appearance.top, appearance.female), appearance.hem_length)]
    if appearance.top in tops.OPEN_TOPS:
        parts.append(tint_mesh(tops.build_inner_top(appearance.top, appearance.female), appearance.inner_color))
    if appearance.neckwear:
        parts.append(
            tint_mesh(
                tops.build_tie() if appearance.top == "suit" else tops.build_scarf(appearance.top, appearance.female),
                appearance.neckwear,
            )
        )
    if appearance.top == "shirt":
        parts.append(limbs.build_belt(appearance.female))
    if appearance.bag in ("tote", "backpack"):
        parts.append(
            tint_mesh(bags.build_shoulder_bag(appearance.bag, appearance.top, appearance.female), appearance.bag_color)
        )
    return parts


def _build_leg_parts(appearance: Appearance) -> list[Mesh]:
    """Leg parts end slightly above the hem that occludes them, and are darkened just below it."""
    hem, matches_top = tops.FITS[appearance.top][0], appearance.top == "suit"
    color = WHITE if matches_top else appearance.bottom_color

    def darken_near_hem(part: Mesh, hem_z: float) -> Mesh:
        return tint_mesh(part, 1 - 0.55 * smoothstep(hem_z - 0.1, hem_z + 0.02, part.positions[:, 2:]))

    pelvis = tint_mesh(
        limbs.build_pelvis_garment(
            appearance.bottom, appearance.female, 0.985 if hem > 0.9 else max(hem, 0.78) + 0.05, matches_top
        ),
        color,
    )
    if skirt_hem_z := limbs.SKIRT_HEMS.get(appearance.bottom):
        leg = darken_near_hem(tint_mesh(limbs.build_bare_leg(skirt_hem_z + 0.14), appearance.leg_color), skirt_hem_z)
    else:
        leg = darken_near_hem(
            tint_mesh(
                limbs.build_trouser_leg(appearance.bottom, 0.78 if hem < 0.6 else min(hem + 0.12, 0.95), matches_top),
                color,
            ),
            hem,
        )
        leg = merge_meshes(
            [leg, tint_mesh(limbs.build_bare_leg(0.6 if appearance.bottom == "shorts" else 0.13), appearance.leg_color)]
        )
    return [leg, mirror_skinned_mesh(leg)] + [darken_near_hem(pelvis, hem + 0.06 * (appearance.top == "shirt"))] * bool(
        skirt_hem_z or hem > 0.6
    )


def _build_arm_parts(appearance: Appearance) -> list[Mesh]:
    parts: list[Mesh] = []
    for side, arm in zip(rig.SIDES, appearance.arms, strict=True):
        hand = limbs.build_hand(arm in ("carrying", "holding", "umbrella"))
        left_parts = [
            limbs.build_sleeve(appearance.top, appearance.female),
            *[tint_mesh(limbs.build_bare_arm(appearance.female), appearance.skin)] * (appearance.top == "tee"),
            *[tint_mesh(hand, appearance.glove_color or appearance.skin)] * (arm != "pocket"),
        ]
        parts += left_parts if side > 0 else map(mirror_skinned_mesh, left_parts)
    if appearance.bag in HAND_BAGS:
        parts.append(tint_mesh(bags.build_hand_bag(appearance.bag), appearance.bag_color))
    return parts + [bags.build_phone()] * ("phone" in appearance.arms)


def _build_shoe_parts(appearance: Appearance) -> list[Mesh]:
    upper, sole = limbs.build_shoe_parts(appearance.trainers, appearance.female)
    left_parts = [tint_mesh(upper, appearance.shoe_color), sole]
    return [*left_parts, *map(mirror_skinned_mesh, left_parts)]
