// The command groups of `drpc`, one to a file.
#pragma once

#include "client/flags/command_line.h"

namespace drpc::command {

void AddInit(flags::Command& program);
void AddExecute(flags::Command& program);
void AddRun(flags::Command& program);
void AddExplain(flags::Command& program);
void AddDeploy(flags::Command& program);
void AddDeployments(flags::Command& program);
void AddPush(flags::Command& program);
void AddState(flags::Command& program);
void AddJob(flags::Command& program);
void AddConsole(flags::Command& program);
void AddBench(flags::Command& program);

// Comes after them all.
void AddExamples(flags::Command& program);

}  // namespace drpc::command
