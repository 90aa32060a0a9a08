"""Simplifies a graph once, before it is traced. Each rewrite saves levels."""

from collections.abc import Mapping

from onnx import TensorProto

from .graph import Graph, Node
from .operators.common import Rows, widened
from .operators.layers import normalization_as_affine


def simplify(graph: Graph) -> None:
    uses, kept = graph.uses(), []
    wanted = set(uses)
    makers: dict[str, Node] = {}
    for node in graph.nodes:
        if _are_constant(graph, node.inputs):
            graph.constants |= node.run(graph.constants, wanted, Rows())
            continue
        if maker := makers.get(node.inputs[0]):
            if uses[node.inputs[0]] == 1 and _absorb_normalization(graph, maker, node):
                continue
            _skip_round_trip(makers, uses, node)
            _skip_softmax(maker, node)
            _skip_normalizer(maker, node)
        makers |= dict.fromkeys(node.outputs, node)
        kept.append(node)
    graph.nodes = kept
    graph.prune()


def _are_constant(graph: Graph, names: list[str]) -> bool:
    return all(name in graph.constants for name in names if name)


def _absorb_normalization(graph: Graph, conv: Node, norm: Node) -> bool:
    """(w * x + b) s + t is (s w) * x + (b s + t)."""
    if (
        (conv.operator, norm.operator) != ("Conv", "BatchNormalization")
        or len(norm.outputs) > 1
        or norm.attributes.get("training_mode")
        or not _are_constant(graph, conv.inputs[1:] + norm.inputs[1:])
    ):
        return False
    weights, *bias = (widened(graph.constants[name]) for name in conv.inputs[1:] if name)
    statistics = [widened(graph.constants[name]) for name in norm.inputs[1:]]
    if any(own.shape != weights.shape[:1] for own in (*bias, *statistics)):
        return False
    factor, shift = normalization_as_affine(*statistics, norm.attributes.get("epsilon"))
    # No name in a file holds a lone surrogate, so these are new.
    names = [f"{conv.outputs[0]}\ud800{part}" for part in ("weights", "bias")]
    graph.constants[names[0]] = (weights.T * factor).T
    graph.constants[names[1]] = sum(bias) * factor + shift
    conv.inputs, conv.outputs = [conv.inputs[0], *names], norm.outputs
    return True


def _skip_round_trip(makers: dict[str, Node], uses: Mapping[str, int], cast: Node) -> None:
    """skl2onnx casts some labels to floats and back, but a circuit does not round reals."""
    if cast.operator == "Cast" and cast.attributes["to"] == TensorProto.INT64:
        name = cast.inputs[0]
        while uses[name] == 1 and name in makers and makers[name].operator == "Reshape":
            name = makers[name].inputs[0]
        earlier = makers.get(name)
        if earlier and uses[name] == 1 and earlier.attributes == {"to": TensorProto.FLOAT}:
            earlier.operator, earlier.attributes = "Identity", {}


def _skip_softmax(softmax: Node, argmax: Node) -> None:
    """The greatest probability has the greatest logit."""
    if (softmax.operator, argmax.operator) == ("Softmax", "ArgMax"):
        axis = softmax.attributes.get("axis", -1 if softmax.opset >= 13 else 1)
        if axis == argmax.attributes.get("axis", 0):
            argmax.inputs = softmax.inputs


def _skip_normalizer(classifier: Node, normalizer: Node) -> None:
    """skl2onnx divides probabilities by their sum even where that is 1."""
    if (classifier.operator, normalizer.operator) == ("LinearClassifier", "Normalizer") and (
        classifier.attributes.get("post_transform"),
        normalizer.attributes.get("norm"),
        classifier.outputs[1],
    ) == ("SOFTMAX", "L1", normalizer.inputs[0]):
        normalizer.operator, normalizer.attributes = "Identity", {}
