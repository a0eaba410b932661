"""Self-attention and transformer architectures."""

from keras import KerasTensor, layers, ops

from forecasters.neural.blocks import (
    apply_bilstm,
    apply_self_attention,
    apply_transformer_encoder,
    pool_last_and_mean,
)
from forecasters.neural.channel_independence import apply_per_target
from forecasters.neural.heads import Head, point_head
from forecasters.neural.layers import PositionEmbedding, Time2Vec
from forecasters.neural.spec import NetworkSpec, architecture


@architecture("attention-bilstm")
def build_attention_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """BiLSTM with dot-product self-attention over its hidden states."""
    states = apply_bilstm(past, spec, return_sequences=True)  # (batch, time, 2 * units)
    context = layers.Attention(use_scale=True)([states, states])  # (batch, time, 2 * units)
    encoding = pool_last_and_mean(states + context)  # (batch, 4 * units)
    return point_head(encoding, future, spec)


@architecture("multihead-bilstm")
def build_multihead_bilstm(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """BiLSTM with multi-head self-attention over its hidden states."""
    states = apply_bilstm(past, spec, return_sequences=True)  # (batch, time, 2 * units)
    encoding = pool_last_and_mean(apply_self_attention(states, spec))  # (batch, 4 * units)
    return point_head(encoding, future, spec)


@architecture("time2vec-transformer", activation="gelu")
def build_time2vec_transformer(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """Time2Vec embedding, followed by a transformer encoder."""
    tokens = layers.Dense(spec.units)(Time2Vec()(past))  # (batch, time, units)
    encoding = pool_last_and_mean(apply_transformer_encoder(tokens, spec))  # (batch, 2 * units)
    return point_head(encoding, future, spec)


@architecture("patchtst", activation="gelu")
def build_patchtst(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """PatchTST: a channel-independent transformer encoder over overlapping patches."""
    return apply_per_target(_build_univariate_patchtst, past, future, spec)


def _build_univariate_patchtst(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    # A token spans two patches of `past`, so adjacent tokens overlap by half.
    previous = ops.pad(past, [(0, 0), (1, 0), (0, 0)])[:, :-1]
    patches = layers.Concatenate()([previous, past])  # (batch, patch, 2 * feature)
    tokens = PositionEmbedding()(layers.Dense(spec.units)(patches))  # (batch, patch, units)
    encoding = layers.Flatten()(apply_transformer_encoder(tokens, spec))  # (batch, patch * units)
    return point_head(encoding, future, spec)
