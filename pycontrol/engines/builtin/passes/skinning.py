"""Posing skinned meshes. Each is a group, with an element for each vertex."""

from pycontrol.engines.builtin.compiling import SOURCE_DIRECTORIES
from pycontrol.engines.builtin.tables import Vertex
from pycontrol.jit import inline
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import Pointer, Struct
from pycontrol.jit.vec import Vec
from pycontrol.scene.skinning import blend_vertex


class SkinningJob(Struct):
    rest_vertices: Pointer[Vertex]
    joints: Pointer[int]
    weights: Pointer[float]
    bones: Pointer[Vec]
    posed_vertices: Pointer[Vertex]
    influence_count: int
    vertex_count: int


class SkinningParameters(Struct):
    jobs: Pointer[SkinningJob]


@inline
def _skin_vertex(parameters: SkinningParameters, job_index: int, index: int) -> None:
    job = parameters.jobs[job_index]
    rest, posed, start = job.rest_vertices[index], job.posed_vertices[index], index * job.influence_count
    end = start + job.influence_count
    posed.position, posed.normal = blend_vertex(
        rest.position, rest.normal, job.joints, job.weights, start, end, job.bones
    )
    posed.color = rest.color


SKIN_VERTICES = GridKernel("skin_vertices", SkinningParameters, SOURCE_DIRECTORIES, _skin_vertex)
