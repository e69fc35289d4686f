// The examples in --help. Every command has one, and most fit the file that `drpc init` writes.
#include "client/command/commands.h"

namespace drpc::command {

void AddExamples(flags::Command& program) {
  program.AddExamples({
      {"Writes topology.yaml in this folder", "drpc init"},
      {"Calls one of a file's functions, with no server", "drpc run topology.yaml word-count 'a b b'"},
      {"Deploys a file, and again each time that it is saved", "drpc deploy topology.yaml --watch"},
      {"Calls a function on the server", "drpc execute word-count 'a b b'"},

      {"Writes a file of another name", "drpc init shop/orders.yaml"},
      {"Prints the schema, for an editor or a check", "drpc schema"},
      {"Sends a file as the argument, and names the fields", "drpc execute seen --args-file book.txt --format table"},
      {"Shows where a call's time goes", "drpc execute word-count 'a b b' --profile"},
      {"Runs a job, with one of the file's arguments set", "drpc run topology.yaml --job load --set input=book.txt"},
      {"Checks a file, and shows how it will run", "drpc explain topology.yaml"},
      {"Runs two processes of a program", "drpc deploy --name model --program worker.py --workers 2"},
      {"Shows what is deployed", "drpc list"},
      {"Shows one deployment", "drpc status words"},
      {"Prints the last lines, then new ones", "drpc logs words --tail 20 --follow"},
      {"Lets it serve again", "drpc activate words"},
      {"Stops its calls and streams", "drpc deactivate words"},
      {"Serves the first version again", "drpc rollback words --to 1"},
      {"Removes it", "drpc undeploy words"},
      {"Sends each line of a file as a row", "drpc push words.sentences book.txt"},

      {"Lists the states of one deployment", "drpc state list words"},
      {"Prints the entry whose key is \"the\"", "drpc state get words.counts the"},
      {"Prints all entries", "drpc state export words.counts"},
      {"Puts exported entries in place of the present ones", "drpc state import words.counts counts.jsonl --replace"},
      {"Empties one state", "drpc state drop words.counts"},
      {"Makes a folder that a server can take as its --data-dir", "drpc backup /var/lib/drpc/backup"},

      {"Starts a job, and waits for its end", "drpc job start words.load --set input=book.txt --wait"},
      {"Lists the runs of one deployment's jobs", "drpc job list words"},
      {"Shows the first run", "drpc job status words.load:1"},
      {"Stops the unfinished run", "drpc job suspend words.load"},
      {"Lets it go on", "drpc job resume words.load --wait"},
      {"Stops it, and lets it go on", "drpc job restart words.load"},
      {"Ends it", "drpc job cancel words.load"},
      {"Keeps the point that it has reached", "drpc job snapshot words.load halfway"},
      {"Runs a job without deploying it", "drpc job run topology.yaml load --set input=book.txt"},

      {"Prints a link that signs a browser in; without --print, opens it", "drpc console --print"},
      {"Keeps 16 calls in flight for 3 seconds", "drpc bench word-count 'a b b' --callers 16 --seconds 3"},
      {"Prints what `source <(drpc completion bash)` turns on", "drpc completion bash"},
  });
}

}  // namespace drpc::command
