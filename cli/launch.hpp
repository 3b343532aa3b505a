// How the program behaves when mpirun or srun has started several of it.
#pragma once

#include <string>
#include <vector>

#include "console.hpp"
#include "lanewise/ranks.hpp"

namespace lanewise::cli {

/// This process is alone unless `join_ranks` found others.
Ranks& ranks();
/// Joins the other ranks if `words`, the arguments, name a command that shares its work.
void join_ranks(const std::vector<std::string>& words);
/// What decides the result: the folder and the arguments, without those that say how to run.
const std::string& job_description();
/// Throws if each of several processes would run this command whole, and write the same files.
void refuse_unshared(const std::string& command);
/// Adds the number of ranks, if there are several.
void add_ranks(Table& summary);
/// Prints `message` once for the whole job, and ends that. Gives `status` back.
int end_with_error(const std::string& message, int status, bool is_refusal);

}  // namespace lanewise::cli
