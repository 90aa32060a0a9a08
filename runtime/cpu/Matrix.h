// Combine:  outputs[j] = sum_i matrix[j][i] * inputs[i]
// Convert:  the same on y_i = [inputs[i] * factors[i]]_{q_i} and v = round(sum_i y_i / q_i)
//
// A tile of every input is gathered once, and then serves each group of outputs from cache.

#pragma once

#include "runtime/cpu/Kernels.h"
#include "runtime/cpu/Lanes.h"
#include "runtime/kernels/Matrices.h"

#include <algorithm>
#include <memory>

namespace ringsmith::cpu {

/// Fills tile[v * columns + i] with vector v, from word `start` on, of column i.
template <typename V>
RINGSMITH_INLINE void gatherTile(const Task &task, const MatrixJob &job, uint32_t start,
                                 size_t vectors, V *tile) {
  const size_t columns = job.columns();
  const Source *sources = job.sources == none ? nullptr : task.list<Source>(job.sources);
  for (uint32_t i = 0; i < job.inputCount; ++i) {
    const uint32_t *input = task.context.row(task.list<Row>(job.inputs)[i]) + start;
    for (size_t v = 0; v < vectors; ++v) {
      const V x = load<V>(input + v * widthOf<V>);
      tile[v * columns + i] = sources != nullptr ? sources[i].scaled(x) : x;
    }
  }
  if (sources == nullptr)
    return;
  for (V *y = tile; y != tile + vectors * columns; y += columns) {
    Sum<V> fractions;
    for (uint32_t i = 0; i < job.inputCount; ++i)
      fractions.add(sources[i].fraction(y[i]), 1U);
    y[job.inputCount] = roundFractions(fractions);
  }
}

template <typename V>
RINGSMITH_INLINE void multiplyGroup(const Task &task, const MatrixJob &job, uint32_t group,
                                    uint32_t start, size_t vectors, const V *tile) {
  const size_t columns = job.columns();
  const uint32_t first = group * groupOutputs;
  const Weights *weights = task.list<Weights>(job.weights) + group * columns;
  const Modulus *moduli = task.list<Modulus>(job.moduli) + first;

  uint32_t *outputs[groupOutputs] = {};
  const uint32_t *addends[groupOutputs] = {};
  uint32_t scales[groupOutputs] = {};
  for (uint32_t j = 0; j < std::min(groupOutputs, job.outputCount - first); ++j) {
    outputs[j] = task.context.row(task.list<Row>(job.outputs)[first + j]) + start;
    if (job.addends == none)
      continue;
    if (const Addend addend = task.list<Addend>(job.addends)[first + j]; addend.row != none) {
      addends[j] = task.context.row(addend.row) + start;
      scales[j] = moduli[j].montgomery(addend.scale);
    }
  }

  for (size_t v = 0; v < vectors; ++v) {
    Sum<V> sums[groupOutputs];
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < groupOutputs; ++j)
      if (addends[j] != nullptr)
        sums[j].add(load<V>(addends[j] + v * widthOf<V>), scales[j]);
    for (size_t i = 0; i < columns; ++i) {
      RINGSMITH_UNROLL
      for (uint32_t j = 0; j < groupOutputs; ++j)
        sums[j].add(tile[v * columns + i], weights[i].of[j]);
      if ((i + 1) % productsPerFold == 0) {
        RINGSMITH_UNROLL
        for (uint32_t j = 0; j < groupOutputs; ++j)
          sums[j].fold(moduli[j].p);
      }
    }
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < groupOutputs; ++j)
      if (outputs[j] != nullptr)
        store(outputs[j] + v * widthOf<V>, reduce(sums[j], moduli[j]));
  }
}

template <typename V>
RINGSMITH_INLINE void multiplyMatrix(const Task &task) {
  const MatrixJob job = task.as<MatrixJob>();
  const uint32_t range = task.context.length() / task.parts;
  const uint32_t vectors = std::min(range / widthOf<V>, 16U);
  const size_t size = size_t{vectors} * job.columns();
  const auto tile = std::make_unique_for_overwrite<V[]>(size);
  for (uint32_t start = task.part * range; start < (task.part + 1) * range;
       start += vectors * widthOf<V>) {
    gatherTile(task, job, start, vectors, tile.get());
    for (uint32_t group = 0; group < job.groups(); ++group)
      multiplyGroup(task, job, group, start, vectors, tile.get());
  }
  // The client converts secrets.
  explicit_bzero(tile.get(), size * sizeof(V));
}

} // namespace ringsmith::cpu
