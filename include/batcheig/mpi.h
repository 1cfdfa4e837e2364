/* The C interface of batcheig's MPI front end, in libbatcheig_mpi.
 *
 *   batcheig_batch_set_strided(batch, my_k_points, ...);             as for batcheig_solve, and perhaps none
 *   if (batcheig_mpi_solve(NULL, comm, batch)) fprintf(stderr, "%s\n", batcheig_last_error());
 *
 * Every function that takes a communicator is collective, and uses MPI on the calling thread only. A misuse on one
 * rank returns the same error on every rank, with a message that names that rank.
 */
#ifndef BATCHEIG_MPI_H
#define BATCHEIG_MPI_H

#include <mpi.h>
#include <stdint.h>

#include "batcheig/batcheig.h"
#include "batcheig/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What carries arrays that are in device memory. Those in host memory always go through MPI. */
typedef int32_t batcheig_transport;
enum {
  BATCHEIG_TRANSPORT_AUTO = 0, /**< NCCL if every rank has it and one GPU of its own, and otherwise MPI. */
  BATCHEIG_TRANSPORT_MPI = 1,  /**< Through host memory, so the MPI library need not know CUDA. */
  BATCHEIG_TRANSPORT_NCCL = 2  /**< If NCCL cannot start, the call returns BATCHEIG_ERROR_BACKEND_UNAVAILABLE. */
};

/** When problems go to other ranks. */
typedef int32_t batcheig_balance;
enum {
  BATCHEIG_BALANCE_AUTO = 0, /**< When the time saved beats the transfer. */
  BATCHEIG_BALANCE_NEVER = 1,
  BATCHEIG_BALANCE_ALWAYS = 2 /**< As if transfers were free and no GPU were shared: for trying out a machine. */
};

/* ---- Collective calls ---- */

/** Solves every rank's batch, and leaves each result where batcheig_solve would. Ranks may differ in everything that a
 *  batch describes, the scalar type included. A NULL solver uses this rank's share of its node's GPUs and cores.
 *
 *  BATCHEIG_ERROR_PROBLEM_FAILED is returned only on the ranks that own a failed problem. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_solve(batcheig_solver* solver, MPI_Comm comm, batcheig_batch* batch);

/** For a rank that could not describe its batch: it takes the place of any other collective call, and every rank gets
 * BATCHEIG_ERROR_INVALID_ARGUMENT with this reason. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_refuse(MPI_Comm comm, const char* reason);

/** Sets the devices, threads and workspace limit of `options` to this rank's share of its node, among the ranks of
 *  `comm`. A solver made from them serves any communicator, so a program with pools places it by MPI_COMM_WORLD. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_place(MPI_Comm comm, batcheig_options* options);

/** The same share as numbers: the CUDA ordinals of this rank's GPUs, on which it should keep its matrices; its threads;
 *  and its part of a GPU that it shares, or 0. `devices` lasts as long as `comm`. Any output may be NULL. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_get_placement(MPI_Comm comm, int64_t* device_count, const int32_t** devices,
                                                          int32_t* threads, int64_t* workspace_limit);

/** Gives every rank the eigenvalues of all the solved batches: rank 0's problems first. `count` is the number of
 *  problems on all ranks together. Problem k's values start at values + k * stride, in host memory and in the precision
 *  of this rank's batch, and NaN fills the rest of its stride. `found`, unless NULL, receives how many each has: none
 *  if it failed. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_allgather_values(MPI_Comm comm, const batcheig_batch* batch, int64_t count,
                                                             void* values, int64_t stride, int32_t* found);

/** The same for a Fortran communicator: the integer of `use mpi`, comm%MPI_VAL of mpi_f08, or mpi4py's comm.py2f(). */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_solve_fortran(batcheig_solver* solver, MPI_Fint comm,
                                                          batcheig_batch* batch);
BATCHEIG_EXPORT batcheig_error batcheig_mpi_refuse_fortran(MPI_Fint comm, const char* reason);
BATCHEIG_EXPORT batcheig_error batcheig_mpi_place_fortran(MPI_Fint comm, batcheig_options* options);
BATCHEIG_EXPORT batcheig_error batcheig_mpi_get_placement_fortran(MPI_Fint comm, int64_t* device_count,
                                                                  const int32_t** devices, int32_t* threads,
                                                                  int64_t* workspace_limit);
BATCHEIG_EXPORT batcheig_error batcheig_mpi_allgather_values_fortran(MPI_Fint comm, const batcheig_batch* batch,
                                                                     int64_t count, void* values, int64_t stride,
                                                                     int32_t* found);

/* ---- Settings of a batch, which stay when its problems are replaced ---- */

/** The transport and the balance must be the same on every rank. The default transport, AUTO, follows the environment's
 *  BATCHEIG_TRANSPORT. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_set_transport(batcheig_batch* batch, batcheig_transport transport);
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_set_balance(batcheig_batch* batch, batcheig_balance balance);

/** How fast this rank can send to another node. The default, 0, uses the figures in docs/mpi.md. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_set_bandwidth(batcheig_batch* batch, double bytes_per_second);

/** The most bytes for problems in transit. The default, 0, is 1 GiB. Two problems per partner are always allowed. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_set_buffer_limit(batcheig_batch* batch, int64_t bytes);

/* ---- What happened in the latest collective solve ---- */

/** BATCHEIG_TRANSPORT_MPI or BATCHEIG_TRANSPORT_NCCL, the same on every rank. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_get_transport(const batcheig_batch* batch,
                                                                batcheig_transport* transport);

/** The MPI rank that solved each of this rank's problems. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_get_solved_by(const batcheig_batch* batch, int64_t count,
                                                                int32_t* ranks);

/** How many of its problems this rank sent away, how many it took in, and the bytes that it sent. Any output may be
 *  NULL. */
BATCHEIG_EXPORT batcheig_error batcheig_mpi_batch_get_traffic(const batcheig_batch* batch, int64_t* sent,
                                                              int64_t* received, int64_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
