// A pass that needs outputs or a ring says so.

// RUN: not ringsmith-opt %s --fhe-add-witnesses 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-batch 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-expand-comparisons 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-fit-functions 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-guard-assumptions 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-infer-ranges 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-interpolate 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not ringsmith-opt %s --fhe-linearize 2>&1 | FileCheck %s --check-prefix=OUTPUT
// OUTPUT: error: 'rs.circuit' op needs an output

// RUN: not ringsmith-opt %s --assign-domains 2>&1 | FileCheck %s --check-prefix=RING
// RUN: not ringsmith-opt %s --assign-layouts 2>&1 | FileCheck %s --check-prefix=RING
// RUN: not ringsmith-opt %s --place-relinearizations 2>&1 | FileCheck %s --check-prefix=RING
// RUN: not ringsmith-opt %s --place-rescales 2>&1 | FileCheck %s --check-prefix=RING
// RUN: not ringsmith-opt %s --select-parameters 2>&1 | FileCheck %s --check-prefix=RING
// RING: error: 'rs.circuit' op needs a ring

// This one makes types of a dialect that the text has not loaded.
// RUN: ringsmith-opt %s --fhe-choose-arithmetic

rs.circuit {
}
