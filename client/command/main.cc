#include "client/command/commands.h"
#include "client/files/file.h"

int main(int argc, char** argv) {
  drpc::files::RaiseOpenFileLimit();
  drpc::flags::Command program("drpc",
                               "Deploys and calls functions on a DRPC server, and runs topology files without one.");
  drpc::command::AddInit(program);
  drpc::command::AddExecute(program);
  drpc::command::AddRun(program);
  drpc::command::AddExplain(program);
  drpc::command::AddDeploy(program);
  drpc::command::AddDeployments(program);
  drpc::command::AddPush(program);
  drpc::command::AddState(program);
  drpc::command::AddJob(program);
  drpc::command::AddConsole(program);
  drpc::command::AddBench(program);
  program.AddCompletionCommand();
  drpc::command::AddExamples(program);
  return program.Main(argc, argv);
}
