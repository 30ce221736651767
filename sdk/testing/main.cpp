// Runs the cases twice: in silence to collect their models, and again to report.
#include <catch2/catch_session.hpp>

#include "sdk/testing/programs.hpp"
#include "sdk/testing/suite.hpp"

int main(int count, char** words) {
  onnxconv::testing::load_tested_plugins();
  Catch::Session session;
  if (const int status = session.applyCommandLine(count, words); status != 0) return status;
  const Catch::ConfigData given = session.configData();
  if (given.showHelp || given.listTests || given.listTags || given.listReporters ||
      given.listListeners || given.libIdentify) {
    return session.run();
  }

  Catch::ConfigData silent = given;
  silent.reporterSpecifications.clear();
  silent.defaultOutputFilename = "/dev/null";
  silent.abortAfter = -1;
  session.useConfigData(silent);
  session.run();

  onnxconv::testing::Suite::instance().verify();
  session.useConfigData(given);
  return session.run();
}
