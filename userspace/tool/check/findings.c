// SPDX-License-Identifier: MIT
/* What check has found, as text, as JSON Lines and for a bundle. */
#include "../../common/text.h"
#include "check.h"

static const char *const verdict_names[] = { [GOOD] = "ok", [NOTE] = "note", [FAULT] = "fault" };

static struct finding {
	const char *part;
	enum verdict verdict;
	char *text;
	const char *fix;
	bool may_name_user;
} *findings;
static size_t nr_findings;

void say(const char *part, enum verdict verdict, const char *fix, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*APPEND(findings, nr_findings) = (struct finding){
		.part = part, .verdict = verdict, .text = vtext_of(format, args), .fix = fix,
	};
	va_end(args);
}

void say_error(const char *part, const char *fix, const char *message)
{
	say(part, FAULT, fix, "%s", message);
	findings[nr_findings - 1].may_name_user = true;
}

bool found_fault(void)
{
	for (const struct finding *finding = findings; finding < findings + nr_findings; finding++)
		if (finding->verdict == FAULT)
			return true;
	return false;
}

static void print_text(const struct finding *finding, bool one_line)
{
	if (one_line)
		printf("%s: %s", finding->part, finding->text);
	else
		printf("%-7s %-6s%s", finding->part,
		       finding->verdict == FAULT ? "FAULT" : verdict_names[finding->verdict],
		       finding->text);
	if (finding->fix)
		printf(one_line ? "; fix: %s" : "\n        fix:  %s", finding->fix);
	putchar('\n');
}

void print_findings(struct out *out, bool faults_only)
{
	for (const struct finding *finding = findings; finding < findings + nr_findings; finding++) {
		if (faults_only && finding->verdict != FAULT)
			continue;
		if (out->format == FORMAT_TABLE) {
			print_text(finding, faults_only);
			continue;
		}
		result_begin(out, "check");
		out_text(out, "part", finding->part);
		out_text(out, "verdict", verdict_names[finding->verdict]);
		out_text(out, "text", finding->text);
		out_text(out, "fix", finding->fix);
		out_end_row(out);
	}
}

json_t *findings_json(void)
{
	json_t *all = need(json_array());

	for (const struct finding *finding = findings; finding < findings + nr_findings; finding++)
		json_add(all, json_pack("{ss ss so}", "part", finding->part,
					"verdict", verdict_names[finding->verdict],
					"text", json_text(finding->may_name_user ? NULL : finding->text)));
	return all;
}
