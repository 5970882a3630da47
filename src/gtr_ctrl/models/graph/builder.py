"""A builder for ONNX graphs without weights.

A graph declares its weights as external data, and `inference.session` supplies them, quantized, at load time.
"""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from gtr_ctrl.models.config import WINDOW_PREFIX, Architecture, NetworkConfig
from gtr_ctrl.models.integer_ranges import get_max_input_level, has_signed_input

CONTRIB_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators
FLOAT = TensorProto.FLOAT
INT64 = TensorProto.INT64
_MAX_INDEX = 2**63 - 1


class GraphBuilder:
    """Collects the nodes of one graph. Each `add_` method returns the name of the value that it defines."""

    def __init__(self, config: NetworkConfig, column_count: int, logit_count: int, is_quantized: bool) -> None:
        self._config = config
        self._is_quantized = is_quantized
        self._nodes: list[NodeProto] = []
        self._initializers: list[TensorProto] = []
        declare = helper.make_tensor_value_info
        is_encoder = config.architecture is Architecture.ENCODER
        self._inputs = [declare("rows", INT64, ["batch", "time", column_count])]
        # The decoder's sliding-window layers are bound to a later part of the cache, so they have their own positions.
        for prefix in ("", WINDOW_PREFIX) if config.architecture is Architecture.DECODER else ("",):
            if not is_encoder:
                self._inputs += [
                    declare(f"{prefix}last", TensorProto.INT32, ["batch"]),  # the position of each sequence's last row
                    declare(f"{prefix}length", TensorProto.INT32, []),  # the length of the longest sequence
                ]
            if config.architecture is not Architecture.TRANSFORMER_XL:
                table_shape = (f"{prefix}positions", config.head_dim // 2)
                self._inputs += [declare(prefix + name, FLOAT, table_shape) for name in ("cos", "sin")]
        if not is_encoder:
            self._inputs.append(declare("first_output", INT64, [1]))  # the index of the first row that gets logits
        self._outputs = [declare("logits", FLOAT, ["batch", 1 if is_encoder else "outputs", logit_count])]

    def make_value_name(self, prefix: str) -> str:
        """Return a unique name for an output of the next node."""
        return f"{prefix}{len(self._nodes)}"

    def add_node(self, operator: str, *inputs: str, outputs: list[str] | None = None, **attributes: Any) -> str:
        """Return the name of the first output. An empty name skips an optional input or output."""
        outputs = outputs or [self.make_value_name(operator)]
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[0]

    def add_constant(self, value: Any) -> str:
        name = f"constant{len(self._initializers)}"
        self._initializers.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add_weight(self, name: str, data_type: int, *shape: int) -> str:
        """Declare the tensor that `quantize_weights` returns under `name`."""
        tensor = TensorProto(name=name, data_type=data_type, dims=shape, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="supplied at load")
        self._initializers.append(tensor)
        return name

    def add_output(self, x: str, name: str, *shape: int | str) -> None:
        """Make `x` a further output of the graph, after the logits."""
        self.add_node("Identity", x, outputs=[name])
        self._outputs.append(helper.make_tensor_value_info(name, FLOAT, shape))

    def add_slice(self, x: str, start: int, stop: int, *, axis: int) -> str:
        return self.add_node("Slice", x, *(self.add_constant([value]) for value in (start, stop, axis)))

    def add_output_slice(self, x: str) -> str:
        """Keep the rows of `x` [batch, time, features] that get logits."""
        return self.add_node("Slice", x, "first_output", self.add_constant([_MAX_INDEX]), self.add_constant([1]))

    def add_linear(self, x: str, name: str, in_features: int, out_features: int) -> str:
        """Add the linear layer `name`, without a bias, in 8-bit integers if the graph is quantized.

        Each row of `x` has its own scale and integer sums are exact, so a sequence does not depend on its batch.
        """
        if not self._is_quantized:
            return self.add_node("MatMul", x, self.add_weight(f"{name}.weight", FLOAT, in_features, out_features))
        is_signed = has_signed_input(name)
        zero_point = self.add_constant(np.uint8(128 if is_signed else 0))
        row_max = self.add_node("ReduceMax", self.add_node("Abs", x) if is_signed else x, self.add_constant([-1]))
        step = self.add_constant(np.float32(1 / get_max_input_level(name)))
        return self.add_node(
            "MatMulIntegerToFloat",
            self.add_node("QuantizeLinear", self.add_node("Div", x, row_max), step, zero_point),
            self.add_weight(f"{name}.weight.int8", TensorProto.INT8, in_features, out_features),
            row_max,
            self.add_weight(f"{name}.weight.scales", FLOAT, out_features),  # they include `step`
            zero_point,
            domain=CONTRIB_DOMAIN,
        )

    def add_cached_attention(self, layer_index: int, qkv: str, window: int | None, bias: str | None = None) -> str:
        """Add causal attention over the last `window` tokens, with a KV cache. A score `bias` replaces RoPE."""
        config = self._config
        cache_shape = ("batch", config.num_key_value_heads, "capacity", config.head_dim)
        past = [f"past.{layer_index}.key", f"past.{layer_index}.value"]
        present = [f"present.{layer_index}.key", f"present.{layer_index}.value"]
        self._inputs += [helper.make_tensor_value_info(name, FLOAT, cache_shape) for name in past]
        self._outputs += [helper.make_tensor_value_info(name, FLOAT, cache_shape) for name in present]
        # The operator's last inputs are cos_cache, sin_cache, position_ids and attention_bias.
        prefix = WINDOW_PREFIX if window and not bias else ""
        position_inputs = ("", "", "", bias) if bias else (f"{prefix}cos", f"{prefix}sin")
        return self.add_node(
            "GroupQueryAttention",
            *(qkv, "", ""),  # query, key and value are packed in the first input
            *past,
            f"{prefix}last",
            f"{prefix}length",
            *position_inputs,
            outputs=[f"attended.{layer_index}", *present],
            domain=CONTRIB_DOMAIN,
            num_heads=config.num_heads,
            kv_num_heads=config.num_key_value_heads,
            do_rotary=0 if bias else 1,
            local_window_size=window or -1,
        )

    def serialize(self) -> bytes:
        """Return the contents of network.onnx."""
        model = helper.make_model(
            helper.make_graph(self._nodes, "network", self._inputs, self._outputs, self._initializers),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB_DOMAIN, 1)],
            ir_version=9,
        )
        return bytes(model.SerializeToString())
