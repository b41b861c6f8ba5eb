BEGIN TRANSACTION;
CREATE TABLE groundcall_alerts (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE groundcall_amounts (
	call TEXT NOT NULL, 
	total TEXT NOT NULL, 
	amount TEXT, 
	until DOUBLE, 
	PRIMARY KEY (call, total)
);
CREATE TABLE groundcall_calls (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	run TEXT, 
	tool TEXT NOT NULL, 
	status TEXT NOT NULL, 
	expires_at DOUBLE, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_calls" VALUES('call_06647639dd800021a543f566cd62','ord_100',1,'run_06647639dd8000c6759e4d0a447d','refund','expired',NULL,'{"call":{"format":1,"id":"call_06647639dd800021a543f566cd62","tool":"refund","status":"expired","arguments":{"order":"ord_100","amount":"150"},"message":"Not done: the request for approval expired.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_100","outcome":"resolved","source":"order","key":"ord_100","label":"ORD_100","origin":{"kind":"user"},"subject":"record 13106eb3f3ab295040b5f08461ad7af7"}],"conversation":"ord_100","run":"run_06647639dd8000c6759e4d0a447d","scope":{"customer_id":"c_17"},"created_at":"2027-01-07T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-14T08:00:00Z","moves":[{"status":"expired","at":"2027-01-15T08:00:00Z"}],"provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_100"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"23888a11a8b2800b4b2a99fb988ab1be","aliases":["74517acf1fa3fff3ccc15c75832ce070"],"locks":["record 3f4d6996abfce045c6cf8eeb39b4641d"],"records":["record 3f4d6996abfce045c6cf8eeb39b4641d"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066517289880005c1c5bd391ae02','ord_101',1,'run_06651728988000e8e11d089bc7dd','refund','ok',NULL,'{"call":{"format":1,"id":"call_066517289880005c1c5bd391ae02","tool":"refund","status":"ok","arguments":{"order":"ord_101","amount":"60.50"},"effect":"irreversible","lookups":[{"argument":"order","value":"ord_101","outcome":"resolved","source":"order","key":"ord_101","label":"ORD_101","origin":{"kind":"user"},"subject":"record 965639e955780ca01da556100d65f1fb"}],"conversation":"ord_101","run":"run_06651728988000e8e11d089bc7dd","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","moves":[{"status":"ok","at":"2027-01-15T08:00:00Z"}],"provenance":"checked","usage":{},"result_json":"{\"paid\":\"60.50\"}","turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_101"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"78deb69094060accdfe9d5b5b0696b8a","aliases":["8f446f3d73b439bd3067d2f33dc0f992"],"locks":["record 9c6583b168a5490d5e53467331e631af"],"records":["record 9c6583b168a5490d5e53467331e631af"],"holder":"call_066517289880005c1c5bd391ae02/lease_06641b34e7cd616956c6f0e4652f"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800183f1a85fb0dd69','ord_101',2,'run_066517289880014a3632f09b03a5','refund','duplicate',NULL,'{"call":{"format":1,"id":"call_0665172898800183f1a85fb0dd69","tool":"refund","status":"duplicate","arguments":{"order":"ord_101","amount":"60.50"},"message":"Not done again: this was already done, with this result. Tell the user.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_101","outcome":"resolved","source":"order","key":"ord_101","label":"ORD_101","origin":{"kind":"user"},"subject":"record 965639e955780ca01da556100d65f1fb"}],"conversation":"ord_101","run":"run_066517289880014a3632f09b03a5","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","repeat_of":"call_066517289880005c1c5bd391ae02","provenance":"checked","result_json":"{\"paid\":\"60.50\"}","turn":2,"step":6,"sequence":6,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_101"],"held":[":78deb69094060accdfe9d5b5b0696b8a f47ffad69a2e"],"fingerprint":"78deb69094060accdfe9d5b5b0696b8a"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800203dd73d0745235','ord_102',1,'run_06651728988002b71a859abe435a','refund','invalid',NULL,'{"call":{"format":1,"id":"call_0665172898800203dd73d0745235","tool":"refund","status":"invalid","arguments":{"order":"ord_102","amount":"lots"},"message":"The arguments are not valid: amount: Input should be a valid decimal. Correct them and call again.","effect":"irreversible","conversation":"ord_102","run":"run_06651728988002b71a859abe435a","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_102"]}}');
INSERT INTO "groundcall_calls" VALUES('call_06651728988003622ec4c3033030','ord_102',2,'run_066517289880032baabfa3520136','refund','rejected',NULL,'{"call":{"format":1,"id":"call_06651728988003622ec4c3033030","tool":"refund","status":"rejected","arguments":{"order":"ord_102","amount":"999"},"message":"That is more than the order''s total.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_102","outcome":"resolved","source":"order","key":"ord_102","label":"ORD_102","origin":{"kind":"user"},"subject":"record 10703ed9c7364a0150b367d45c19e131"}],"conversation":"ord_102","run":"run_066517289880032baabfa3520136","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":2,"step":7,"sequence":7,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_102"],"fingerprint":"204a4b0fe027df41b3d3b24c22a9eefd"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_06651728988004809e17af661af4','ord_999',1,'run_06651728988004920b3b05c98209','refund','unresolved',NULL,'{"call":{"format":1,"id":"call_06651728988004809e17af661af4","tool":"refund","status":"unresolved","arguments":{"order":"ord_999","amount":5},"message":"Not done. order: no order matches \"ord_999\". Look it up, or ask the user. Do not guess.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_999","outcome":"unresolved","source":"order"}],"conversation":"ord_999","run":"run_06651728988004920b3b05c98209","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_999"]}}');
INSERT INTO "groundcall_calls" VALUES('call_066517289880057e923a3a6af2cf','ord_11',1,'run_0665172898800509b4fb90c4624c','refund','ambiguous',NULL,'{"call":{"format":1,"id":"call_066517289880057e923a3a6af2cf","tool":"refund","status":"ambiguous","arguments":{"order":"ord_11","amount":5},"message":"Not done. order: more than one order matches \"ord_11\". Ask the user which of did_you_mean they mean. Do not guess.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_11","outcome":"ambiguous","source":"order","candidates":[{"key":"ord_110","label":"ORD_110"},{"key":"ord_111","label":"ORD_111"},{"key":"ord_112","label":"ORD_112"},{"key":"ord_113","label":"ORD_113"},{"key":"ord_114","label":"ORD_114"},{"key":"ord_115","label":"ORD_115"},{"key":"ord_116","label":"ORD_116"},{"key":"ord_117","label":"ORD_117"},{"key":"ord_118","label":"ORD_118"},{"key":"ord_119","label":"ORD_119"}]}],"conversation":"ord_11","run":"run_0665172898800509b4fb90c4624c","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_11"]}}');
INSERT INTO "groundcall_calls" VALUES('call_066517289880064c7bd1f654dceb','ord_103',1,'run_066517289880060c1fe7c3aecca1','refund','unconfirmed',NULL,'{"call":{"format":1,"id":"call_066517289880064c7bd1f654dceb","tool":"refund","status":"unconfirmed","arguments":{"order":"ord_103","amount":"5"},"message":"Not done. The user has not chosen order ord_103. Ask them, and call again after they answer.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_103","outcome":"resolved","source":"order","key":"ord_103","label":"ORD_103","subject":"record 9a75d9d98edb0ea727d4e18fa519f914"}],"conversation":"ord_103","run":"run_066517289880060c1fe7c3aecca1","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_103"],"held":[":2eefd7a7551ed5ee4412d400ace777af","order:ord_103"],"fingerprint":"2eefd7a7551ed5ee4412d400ace777af"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066517289880074834e2b279918b','ord_104',1,'run_0665172898800709ffe94a448ed7','refund','pending',1800604800.0,'{"call":{"format":1,"id":"call_066517289880074834e2b279918b","tool":"refund","status":"pending","arguments":{"order":"ord_104","amount":"150"},"message":"Not done yet: it waits for approval. Tell the user, and do not call it again.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_104","outcome":"resolved","source":"order","key":"ord_104","label":"ORD_104","origin":{"kind":"user"},"subject":"record 98b8403e5745a0225a60b6faa5e65c47"}],"conversation":"ord_104","run":"run_0665172898800709ffe94a448ed7","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_104"],"supplied":{"order":"ord_104","amount":150},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"76a2b05b72d05011e5aa3d96574ab687","aliases":["d64883ea43c503ac82ae43793560c678"],"locks":["record 8f052b8516bc3fc28c6c75601f50d42f"],"records":["record 8f052b8516bc3fc28c6c75601f50d42f"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800828616c6ac7d5a9','ord_105',1,'run_06651728988008a79811da932da6','refund','approved',1800604800.0,'{"call":{"format":1,"id":"call_0665172898800828616c6ac7d5a9","tool":"refund","status":"approved","arguments":{"order":"ord_105","amount":"150"},"message":"Approved, and not done yet.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_105","outcome":"resolved","source":"order","key":"ord_105","label":"ORD_105","origin":{"kind":"user"},"subject":"record 29156de63309edd2889ccabaccc00862"}],"conversation":"ord_105","run":"run_06651728988008a79811da932da6","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","moves":[{"status":"approved","at":"2027-01-15T08:00:00Z","by":"maria@example.com","reason":"Checked."}],"votes":[{"by":"maria@example.com","at":"2027-01-15T08:00:00Z","reason":"Checked."}],"provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_105"],"supplied":{"order":"ord_105","amount":150},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"b9fea8c32e10935eeadbafed6bd33131","aliases":["9270189a97ab625fe038c992d4303dd0"],"locks":["record c6b48f1ed15923f2ad1c4ba8ea8493b0"],"records":["record c6b48f1ed15923f2ad1c4ba8ea8493b0"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_06651728988009e27bbbfa462804','ord_106',1,'run_06651728988009c2c4210cda795b','refund','denied',NULL,'{"call":{"format":1,"id":"call_06651728988009e27bbbfa462804","tool":"refund","status":"denied","arguments":{"order":"ord_106","amount":"150"},"message":"Not done: approval was denied. Checked.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_106","outcome":"resolved","source":"order","key":"ord_106","label":"ORD_106","origin":{"kind":"user"},"subject":"record 313b9cd7bf274ec3371a23bc42e0f013"}],"conversation":"ord_106","run":"run_06651728988009c2c4210cda795b","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","moves":[{"status":"denied","at":"2027-01-15T08:00:00Z","by":"maria@example.com","reason":"Checked."}],"provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_106"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"918cda3b4afc1b0c256dbcf59b4f73a8","aliases":["2a4171950dd0bb80a943c471d903cb51"],"locks":["record 40757e90cd3d0aab8d625d8425a790c8"],"records":["record 40757e90cd3d0aab8d625d8425a790c8"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800aca46a182099302','ord_107',1,'run_0665172898800aaeadd6ee36ed5b','refund','cancelled',NULL,'{"call":{"format":1,"id":"call_0665172898800aca46a182099302","tool":"refund","status":"cancelled","arguments":{"order":"ord_107","amount":"150"},"message":"Not done: the request was withdrawn.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_107","outcome":"resolved","source":"order","key":"ord_107","label":"ORD_107","origin":{"kind":"user"},"subject":"record c3574cc266691d874c81ef1b7cf39bc6"}],"conversation":"ord_107","run":"run_0665172898800aaeadd6ee36ed5b","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","moves":[{"status":"cancelled","at":"2027-01-15T08:00:00Z","by":"maria@example.com","reason":"Checked."}],"provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_107"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"322b8578abdf1b1bfb33e3b6fadbf7e3","aliases":["810d51620626ad03992208412b246f49"],"locks":["record df01d5a6a243bf6aea5114dcdde72e6a"],"records":["record df01d5a6a243bf6aea5114dcdde72e6a"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800bc487f865a60907','ord_108',1,'run_0665172898800b865c7e384d76d9','refund','unknown',NULL,'{"call":{"format":1,"id":"call_0665172898800bc487f865a60907","tool":"refund","status":"unknown","arguments":{"order":"ord_108","amount":"5"},"message":"It is not known whether this happened. Do not repeat it: a person has to check.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_108","outcome":"resolved","source":"order","key":"ord_108","label":"ORD_108","origin":{"kind":"user"},"subject":"record d3966a2d72609e6ae63b068063f1ba46"}],"conversation":"ord_108","run":"run_0665172898800b865c7e384d76d9","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","moves":[{"status":"unknown","at":"2027-01-15T08:00:00Z","reason":"it raised an unexpected error"}],"error":"ConnectionError","provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_108"],"supplied":{"order":"ord_108","amount":5},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"321bf613c491c549fee3e92f09e2d2ff","aliases":["00ae801d08858d185d70113615c63b10"],"locks":["record c5a59ecb9743f30cbd17ca569a6e6e58"],"records":["record c5a59ecb9743f30cbd17ca569a6e6e58"],"holder":"call_0665172898800bc487f865a60907/lease_06641b34e8c317eda9b387df97d1"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800ccda0aeca366460','ord_109',1,'run_0665172898800c46a45423a4b3e7','refund','failed',NULL,'{"call":{"format":1,"id":"call_0665172898800ccda0aeca366460","tool":"refund","status":"failed","arguments":{"order":"ord_109","amount":"5"},"message":"The card has expired.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_109","outcome":"resolved","source":"order","key":"ord_109","label":"ORD_109","origin":{"kind":"user"},"subject":"record d31f572a0da724df4e21f6eb864565af"}],"conversation":"ord_109","run":"run_0665172898800c46a45423a4b3e7","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","moves":[{"status":"failed","at":"2027-01-15T08:00:00Z"}],"provenance":"checked","usage":{},"result_json":"{\"error\":\"The card has expired.\"}","turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_109"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"ec6e784539f01c1a0337eb249f93ddc7","aliases":["ec43d251935b317ab4e8ee819d6bded6"],"locks":["record ba95134f9e11d052efb67013eaefc8a5"],"records":["record ba95134f9e11d052efb67013eaefc8a5"],"holder":"call_0665172898800ccda0aeca366460/lease_06641b34e8dc2ec2b03a6088c513"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_0665172898800d15baab90c80eaa','ord_110',1,'run_0665172898800d70aa9e3a0e067c','refund','running',NULL,'{"call":{"format":1,"id":"call_0665172898800d15baab90c80eaa","tool":"refund","status":"running","arguments":{"order":"ord_110","amount":"5"},"message":"It is in progress. Do not call it again.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_110","outcome":"resolved","source":"order","key":"ord_110","label":"ORD_110","origin":{"kind":"user"},"subject":"record 9d2b71092a61abcb30bc150c4d397bb6"}],"conversation":"ord_110","run":"run_0665172898800d70aa9e3a0e067c","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","provenance":"checked","usage":{},"turn":1,"step":2,"sequence":2,"model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","subjects":["ord_110"],"supplied":{"order":"ord_110","amount":5},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"dae6edf774ef553e7975f31267910aa2","aliases":["de02a561bc61543761cdd60940af0e9c"],"locks":["record 3aebbf8ba907fcd7f9ee441653507dcf"],"records":["record 3aebbf8ba907fcd7f9ee441653507dcf"],"holder":"call_0665172898800d15baab90c80eaa/lease_06641b34e90ae1ee7c88febcb9a1"},"types":[["Decimal",["amount"]]]}');
CREATE TABLE groundcall_conversations (
	id TEXT NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_conversations" VALUES('ord_100',1799308800.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_06647639dd8000c6759e4d0a447d"}');
INSERT INTO "groundcall_conversations" VALUES('ord_101',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":2,"questions":[{"call":"call_0665172898800183f1a85fb0dd69","turn":2,"shown":true,"topic":"6f8da1a39a50e9217ab9b12461ae3b28","agreement":":78deb69094060accdfe9d5b5b0696b8a f47ffad69a2e","text":"refund order ord_101 (ORD_101) with amount 60.50, again, for a second time, once more?","arguments":{"order":"ord_101","amount":"60.50"},"record":"order","is_repeat":true}],"run":"run_066517289880014a3632f09b03a5"}');
INSERT INTO "groundcall_conversations" VALUES('ord_102',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":2,"run":"run_066517289880032baabfa3520136"}');
INSERT INTO "groundcall_conversations" VALUES('ord_999',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_06651728988004920b3b05c98209"}');
INSERT INTO "groundcall_conversations" VALUES('ord_11',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"holds":{"order:ord_110":{"turn":1},"order:ord_111":{"turn":1},"order:ord_112":{"turn":1},"order:ord_113":{"turn":1},"order:ord_114":{"turn":1},"order:ord_115":{"turn":1},"order:ord_116":{"turn":1},"order:ord_117":{"turn":1},"order:ord_118":{"turn":1},"order:ord_119":{"turn":1}},"questions":[{"call":"call_066517289880057e923a3a6af2cf","turn":1,"shown":true,"topic":"9879d7f7e2003e9f6c70c4180ab7e79e","holds":["order:ord_110","order:ord_111","order:ord_112","order:ord_113","order:ord_114","order:ord_115","order:ord_116","order:ord_117","order:ord_118","order:ord_119"],"source":"order","candidates":[{"key":"ord_110","label":"ORD_110"},{"key":"ord_111","label":"ORD_111"},{"key":"ord_112","label":"ORD_112"},{"key":"ord_113","label":"ORD_113"},{"key":"ord_114","label":"ORD_114"},{"key":"ord_115","label":"ORD_115"},{"key":"ord_116","label":"ORD_116"},{"key":"ord_117","label":"ORD_117"},{"key":"ord_118","label":"ORD_118"},{"key":"ord_119","label":"ORD_119"}]}],"run":"run_0665172898800509b4fb90c4624c"}');
INSERT INTO "groundcall_conversations" VALUES('ord_103',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"holds":{"order:ord_103":{"turn":1}},"questions":[{"call":"call_066517289880064c7bd1f654dceb","turn":1,"shown":true,"topic":"6e73e694b7be032886dec13c78928e74","holds":["order:ord_103"],"agreement":":2eefd7a7551ed5ee4412d400ace777af","text":"refund order ord_103 (ORD_103) with amount 5?","arguments":{"order":"ord_103","amount":5},"record":"order"}],"run":"run_066517289880060c1fe7c3aecca1"}');
INSERT INTO "groundcall_conversations" VALUES('ord_104',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_0665172898800709ffe94a448ed7"}');
INSERT INTO "groundcall_conversations" VALUES('ord_105',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_06651728988008a79811da932da6"}');
INSERT INTO "groundcall_conversations" VALUES('ord_106',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_06651728988009c2c4210cda795b"}');
INSERT INTO "groundcall_conversations" VALUES('ord_107',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_0665172898800aaeadd6ee36ed5b"}');
INSERT INTO "groundcall_conversations" VALUES('ord_108',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_0665172898800b865c7e384d76d9"}');
INSERT INTO "groundcall_conversations" VALUES('ord_109',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_0665172898800c46a45423a4b3e7"}');
INSERT INTO "groundcall_conversations" VALUES('ord_110',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"run":"run_0665172898800d70aa9e3a0e067c"}');
CREATE TABLE groundcall_counters (
	tool TEXT NOT NULL, 
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	counted_to TEXT, 
	PRIMARY KEY (tool, id)
);
CREATE TABLE groundcall_definitions (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_definitions" VALUES(1,'b1a36881d03223394a6fc07bf52a771a','{"type":"object","properties":{"order":{"title":"Order","type":"string"},"amount":{"anyOf":[{"type":"number"},{"type":"string"}],"title":"Amount"}},"required":["order","amount"],"additionalProperties":false}');
CREATE TABLE groundcall_deliveries (
	alert TEXT NOT NULL, 
	destination TEXT NOT NULL, 
	PRIMARY KEY (alert, destination)
);
CREATE TABLE groundcall_facets (
	name TEXT NOT NULL, 
	id TEXT NOT NULL, 
	PRIMARY KEY (name, id)
)
 WITHOUT ROWID

;
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_06647639dd800021a543f566cd62');
INSERT INTO "groundcall_facets" VALUES('ab5e719ca80ed37765b95b91943e2286','call_06647639dd800021a543f566cd62');
INSERT INTO "groundcall_facets" VALUES('record 3f4d6996abfce045c6cf8eeb39b4641d','call_06647639dd800021a543f566cd62');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_066517289880005c1c5bd391ae02');
INSERT INTO "groundcall_facets" VALUES('82aa3e701e3eb759d881666d40d3f954','call_066517289880005c1c5bd391ae02');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_0665172898800183f1a85fb0dd69');
INSERT INTO "groundcall_facets" VALUES('82aa3e701e3eb759d881666d40d3f954','call_0665172898800183f1a85fb0dd69');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_0665172898800203dd73d0745235');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_06651728988003622ec4c3033030');
INSERT INTO "groundcall_facets" VALUES('d7649fd825ad91e7806485ce98238022','call_06651728988003622ec4c3033030');
INSERT INTO "groundcall_facets" VALUES('1d4041da0449aebdac080a1f4935de2c','call_06651728988004809e17af661af4');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_06651728988004809e17af661af4');
INSERT INTO "groundcall_facets" VALUES('724fee896a0da61da6e3b3875b350947','call_06651728988004809e17af661af4');
INSERT INTO "groundcall_facets" VALUES('ed8c50baa0c1c2441a4f4ae5b0563fb6','call_06651728988004809e17af661af4');
INSERT INTO "groundcall_facets" VALUES('1d4041da0449aebdac080a1f4935de2c','call_066517289880057e923a3a6af2cf');
INSERT INTO "groundcall_facets" VALUES('2f503de9e1e5cca99bd86877d1ae77db','call_066517289880057e923a3a6af2cf');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_066517289880057e923a3a6af2cf');
INSERT INTO "groundcall_facets" VALUES('ed8c50baa0c1c2441a4f4ae5b0563fb6','call_066517289880057e923a3a6af2cf');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_066517289880064c7bd1f654dceb');
INSERT INTO "groundcall_facets" VALUES('8422abfa128f3745d5da9c3328085ff0','call_066517289880064c7bd1f654dceb');
INSERT INTO "groundcall_facets" VALUES('500c9589f192bd4ff08f47b5c5fd0201','call_066517289880074834e2b279918b');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_066517289880074834e2b279918b');
INSERT INTO "groundcall_facets" VALUES('record 8f052b8516bc3fc28c6c75601f50d42f','call_066517289880074834e2b279918b');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_0665172898800828616c6ac7d5a9');
INSERT INTO "groundcall_facets" VALUES('a4199d1cd4dde242492e4f8773c1e249','call_0665172898800828616c6ac7d5a9');
INSERT INTO "groundcall_facets" VALUES('record c6b48f1ed15923f2ad1c4ba8ea8493b0','call_0665172898800828616c6ac7d5a9');
INSERT INTO "groundcall_facets" VALUES('6d4a55ee6b86abdfee024b5de481797c','call_06651728988009e27bbbfa462804');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_06651728988009e27bbbfa462804');
INSERT INTO "groundcall_facets" VALUES('record 40757e90cd3d0aab8d625d8425a790c8','call_06651728988009e27bbbfa462804');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_0665172898800aca46a182099302');
INSERT INTO "groundcall_facets" VALUES('ad75f690f03f1738c40bf9301bbb0824','call_0665172898800aca46a182099302');
INSERT INTO "groundcall_facets" VALUES('record df01d5a6a243bf6aea5114dcdde72e6a','call_0665172898800aca46a182099302');
INSERT INTO "groundcall_facets" VALUES('329b77d4cc91a46d25b7efa37c83d813','call_0665172898800bc487f865a60907');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_0665172898800bc487f865a60907');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','call_0665172898800ccda0aeca366460');
INSERT INTO "groundcall_facets" VALUES('b931f96a4266b41b778c76753976c692','call_0665172898800ccda0aeca366460');
INSERT INTO "groundcall_facets" VALUES('scope keys','customer_id');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_06647639dd8000c6759e4d0a447d');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_06647639dd8000c6759e4d0a447d');
INSERT INTO "groundcall_facets" VALUES('ab5e719ca80ed37765b95b91943e2286','run_06647639dd8000c6759e4d0a447d');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_06651728988000e8e11d089bc7dd');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_06651728988000e8e11d089bc7dd');
INSERT INTO "groundcall_facets" VALUES('82aa3e701e3eb759d881666d40d3f954','run_06651728988000e8e11d089bc7dd');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_066517289880014a3632f09b03a5');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_066517289880014a3632f09b03a5');
INSERT INTO "groundcall_facets" VALUES('82aa3e701e3eb759d881666d40d3f954','run_066517289880014a3632f09b03a5');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_06651728988002b71a859abe435a');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_06651728988002b71a859abe435a');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_066517289880032baabfa3520136');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_066517289880032baabfa3520136');
INSERT INTO "groundcall_facets" VALUES('d7649fd825ad91e7806485ce98238022','run_066517289880032baabfa3520136');
INSERT INTO "groundcall_facets" VALUES('1d4041da0449aebdac080a1f4935de2c','run_06651728988004920b3b05c98209');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_06651728988004920b3b05c98209');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_06651728988004920b3b05c98209');
INSERT INTO "groundcall_facets" VALUES('724fee896a0da61da6e3b3875b350947','run_06651728988004920b3b05c98209');
INSERT INTO "groundcall_facets" VALUES('ed8c50baa0c1c2441a4f4ae5b0563fb6','run_06651728988004920b3b05c98209');
INSERT INTO "groundcall_facets" VALUES('1d4041da0449aebdac080a1f4935de2c','run_0665172898800509b4fb90c4624c');
INSERT INTO "groundcall_facets" VALUES('2f503de9e1e5cca99bd86877d1ae77db','run_0665172898800509b4fb90c4624c');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_0665172898800509b4fb90c4624c');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_0665172898800509b4fb90c4624c');
INSERT INTO "groundcall_facets" VALUES('ed8c50baa0c1c2441a4f4ae5b0563fb6','run_0665172898800509b4fb90c4624c');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_066517289880060c1fe7c3aecca1');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_066517289880060c1fe7c3aecca1');
INSERT INTO "groundcall_facets" VALUES('8422abfa128f3745d5da9c3328085ff0','run_066517289880060c1fe7c3aecca1');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_0665172898800709ffe94a448ed7');
INSERT INTO "groundcall_facets" VALUES('500c9589f192bd4ff08f47b5c5fd0201','run_0665172898800709ffe94a448ed7');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_0665172898800709ffe94a448ed7');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_06651728988008a79811da932da6');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_06651728988008a79811da932da6');
INSERT INTO "groundcall_facets" VALUES('a4199d1cd4dde242492e4f8773c1e249','run_06651728988008a79811da932da6');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_06651728988009c2c4210cda795b');
INSERT INTO "groundcall_facets" VALUES('6d4a55ee6b86abdfee024b5de481797c','run_06651728988009c2c4210cda795b');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_06651728988009c2c4210cda795b');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_0665172898800aaeadd6ee36ed5b');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_0665172898800aaeadd6ee36ed5b');
INSERT INTO "groundcall_facets" VALUES('ad75f690f03f1738c40bf9301bbb0824','run_0665172898800aaeadd6ee36ed5b');
INSERT INTO "groundcall_facets" VALUES('329b77d4cc91a46d25b7efa37c83d813','run_0665172898800b865c7e384d76d9');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_0665172898800b865c7e384d76d9');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_0665172898800b865c7e384d76d9');
INSERT INTO "groundcall_facets" VALUES('4f5d99b9c72047cbca4459689d98fdc1','run_0665172898800c46a45423a4b3e7');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','run_0665172898800c46a45423a4b3e7');
INSERT INTO "groundcall_facets" VALUES('b931f96a4266b41b778c76753976c692','run_0665172898800c46a45423a4b3e7');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_100');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_101');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_102');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_103');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_104');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_105');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_106');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_107');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_108');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_109');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_11');
INSERT INTO "groundcall_facets" VALUES('70c4fe234da7b37d319b29aacc37c766','talk_ord_999');
CREATE TABLE groundcall_journal (
	id INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_journal" VALUES(1,'{"format":1,"facet_rows":[["scope keys","customer_id"],["70c4fe234da7b37d319b29aacc37c766","talk_ord_110"]]}');
INSERT INTO "groundcall_journal" VALUES(2,'{"format":1,"facet_rows":[["70c4fe234da7b37d319b29aacc37c766","run_0665172898800d70aa9e3a0e067c"]]}');
INSERT INTO "groundcall_journal" VALUES(3,'{"format":1,"facet_rows":[["85050beb7fa70f564ef6b0e391284368","run_0665172898800d70aa9e3a0e067c"],["4f5d99b9c72047cbca4459689d98fdc1","run_0665172898800d70aa9e3a0e067c"],["70c4fe234da7b37d319b29aacc37c766","call_0665172898800d15baab90c80eaa"],["85050beb7fa70f564ef6b0e391284368","call_0665172898800d15baab90c80eaa"]],"counts":[{"call":"call_0665172898800d15baab90c80eaa","conversation":"ord_110","at":1800000000.0,"tool":"refund","model":"scripted","prompt_version":"dd8a9e49","tool_version":"5c97b35f","lookups":[["order","order","resolved"]]}]}');
CREATE TABLE groundcall_locks (
	name TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	process TEXT, 
	until DOUBLE NOT NULL, 
	call TEXT, 
	PRIMARY KEY (name)
)
 WITHOUT ROWID

;
INSERT INTO "groundcall_locks" VALUES('conversation ord_110','run_0665172898800d70aa9e3a0e067c/lease_06641b34e903a47fc73d8118b0a5','elsewhere 1 1',1800000030.0,NULL);
INSERT INTO "groundcall_locks" VALUES('record 3aebbf8ba907fcd7f9ee441653507dcf','call_0665172898800d15baab90c80eaa/lease_06641b34e90ae1ee7c88febcb9a1','elsewhere 1 1',1800000030.0,'call_0665172898800d15baab90c80eaa');
INSERT INTO "groundcall_locks" VALUES('record c5a59ecb9743f30cbd17ca569a6e6e58','call_0665172898800bc487f865a60907/lease_06641b34e8c317eda9b387df97d1',NULL,0.0,'call_0665172898800bc487f865a60907');
CREATE TABLE groundcall_lookups (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	call TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	argument TEXT NOT NULL, 
	source TEXT NOT NULL, 
	model TEXT NOT NULL, 
	prompt_version TEXT NOT NULL, 
	tool_version TEXT NOT NULL, 
	outcome TEXT NOT NULL
);
INSERT INTO "groundcall_lookups" VALUES(1,1799308800.0,'call_06647639dd800021a543f566cd62','ord_100','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(2,1800000000.0,'call_066517289880005c1c5bd391ae02','ord_101','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(3,1800000000.0,'call_0665172898800183f1a85fb0dd69','ord_101','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(4,1800000000.0,'call_06651728988003622ec4c3033030','ord_102','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(5,1800000000.0,'call_06651728988004809e17af661af4','ord_999','refund','order','order','scripted','dd8a9e49','5c97b35f','unresolved');
INSERT INTO "groundcall_lookups" VALUES(6,1800000000.0,'call_066517289880057e923a3a6af2cf','ord_11','refund','order','order','scripted','dd8a9e49','5c97b35f','ambiguous');
INSERT INTO "groundcall_lookups" VALUES(7,1800000000.0,'call_066517289880064c7bd1f654dceb','ord_103','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(8,1800000000.0,'call_066517289880074834e2b279918b','ord_104','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(9,1800000000.0,'call_0665172898800828616c6ac7d5a9','ord_105','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(10,1800000000.0,'call_06651728988009e27bbbfa462804','ord_106','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(11,1800000000.0,'call_0665172898800aca46a182099302','ord_107','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(12,1800000000.0,'call_0665172898800bc487f865a60907','ord_108','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(13,1800000000.0,'call_0665172898800ccda0aeca366460','ord_109','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
CREATE TABLE groundcall_messages (
	conversation TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	run TEXT, 
	body TEXT NOT NULL, 
	at DOUBLE, 
	PRIMARY KEY (conversation, position)
);
INSERT INTO "groundcall_messages" VALUES('ord_100',0,'run_06647639dd8000c6759e4d0a447d','{"role":"user","text":"Refund ord_100"}',1799308800.0);
INSERT INTO "groundcall_messages" VALUES('ord_100',1,'run_06647639dd8000c6759e4d0a447d','{"role":"model","requests":[{"id":"call_1_0","name":"refund","arguments":"{\"order\":\"ord_100\",\"amount\":150}"}]}',1799308800.0);
INSERT INTO "groundcall_messages" VALUES('ord_100',2,'run_06647639dd8000c6759e4d0a447d','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_06647639dd800021a543f566cd62\"}","answers":{"id":"call_1_0","name":"refund","arguments":"{\"order\":\"ord_100\",\"amount\":150}"},"failed":true,"call":"call_06647639dd800021a543f566cd62","status":"pending"}',1799308800.0);
INSERT INTO "groundcall_messages" VALUES('ord_100',3,'run_06647639dd8000c6759e4d0a447d','{"role":"model","text":"Done, señor."}',1799308800.0);
INSERT INTO "groundcall_messages" VALUES('ord_100',4,'run_06647639dd8000c6759e4d0a447d','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund order ord_100 (ORD_100) with amount 150. It is waiting for approval.\"","failed":true}',1799308800.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',0,'run_06651728988000e8e11d089bc7dd','{"role":"user","text":"Refund ord_101","attachments":[{"media_type":"image/png","data":"iVBORw=="}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',1,'run_06651728988000e8e11d089bc7dd','{"role":"model","requests":[{"id":"call_3_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',2,'run_06651728988000e8e11d089bc7dd','{"role":"tool","text":"{\"status\":\"ok\",\"result\":{\"paid\":\"60.50\"}}","answers":{"id":"call_3_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"},"call":"call_066517289880005c1c5bd391ae02","status":"ok"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',3,'run_06651728988000e8e11d089bc7dd','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',4,'run_066517289880014a3632f09b03a5','{"role":"user","text":"Refund ord_101"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',5,'run_066517289880014a3632f09b03a5','{"role":"model","requests":[{"id":"call_5_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',6,'run_066517289880014a3632f09b03a5','{"role":"tool","text":"{\"status\":\"duplicate\",\"message\":\"Not done again: this was already done, with this result. Tell the user.\",\"result\":{\"paid\":\"60.50\"}}","answers":{"id":"call_5_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"},"failed":true,"call":"call_0665172898800183f1a85fb0dd69","status":"duplicate"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',7,'run_066517289880014a3632f09b03a5','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_101',8,'run_066517289880014a3632f09b03a5','{"role":"note","text":"The user was shown this, in place of your last message: \"This was already done, so I have not done it again: refund order ord_101 (ORD_101) with amount 60.50. Shall I do it a second time?\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',0,'run_06651728988002b71a859abe435a','{"role":"user","text":"Refund ord_102"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',1,'run_06651728988002b71a859abe435a','{"role":"model","requests":[{"id":"call_7_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":\"lots\"}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',2,'run_06651728988002b71a859abe435a','{"role":"tool","text":"{\"status\":\"invalid\",\"message\":\"The arguments are not valid: amount: Input should be a valid decimal. Correct them and call again.\"}","answers":{"id":"call_7_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":\"lots\"}"},"failed":true,"call":"call_0665172898800203dd73d0745235","status":"invalid"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',3,'run_06651728988002b71a859abe435a','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',4,'run_06651728988002b71a859abe435a','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund. Something went wrong on our side.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',5,'run_066517289880032baabfa3520136','{"role":"user","text":"Refund ord_102"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',6,'run_066517289880032baabfa3520136','{"role":"model","requests":[{"id":"call_9_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":999}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',7,'run_066517289880032baabfa3520136','{"role":"tool","text":"{\"status\":\"rejected\",\"message\":\"That is more than the order''s total.\"}","answers":{"id":"call_9_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":999}"},"failed":true,"call":"call_06651728988003622ec4c3033030","status":"rejected"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',8,'run_066517289880032baabfa3520136','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_102',9,'run_066517289880032baabfa3520136','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund order ord_102 (ORD_102) with amount 999. That is more than the order''s total.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_999',0,'run_06651728988004920b3b05c98209','{"role":"user","text":"Refund ord_999"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_999',1,'run_06651728988004920b3b05c98209','{"role":"model","requests":[{"id":"call_11_0","name":"refund","arguments":"{\"order\":\"ord_999\",\"amount\":5}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_999',2,'run_06651728988004920b3b05c98209','{"role":"tool","text":"{\"status\":\"unresolved\",\"message\":\"Not done. order: no order matches \\\"ord_999\\\". Look it up, or ask the user. Do not guess.\"}","answers":{"id":"call_11_0","name":"refund","arguments":"{\"order\":\"ord_999\",\"amount\":5}"},"failed":true,"call":"call_06651728988004809e17af661af4","status":"unresolved"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_999',3,'run_06651728988004920b3b05c98209','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_999',4,'run_06651728988004920b3b05c98209','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund. I could not find the order \\\"ord_999\\\".\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_11',0,'run_0665172898800509b4fb90c4624c','{"role":"user","text":"Refund ord_11"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_11',1,'run_0665172898800509b4fb90c4624c','{"role":"model","requests":[{"id":"call_13_0","name":"refund","arguments":"{\"order\":\"ord_11\",\"amount\":5}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_11',2,'run_0665172898800509b4fb90c4624c','{"role":"tool","text":"{\"status\":\"ambiguous\",\"message\":\"Not done. order: more than one order matches \\\"ord_11\\\". Ask the user which of did_you_mean they mean. Do not guess.\",\"did_you_mean\":[{\"key\":\"ord_110\",\"label\":\"ORD_110\"},{\"key\":\"ord_111\",\"label\":\"ORD_111\"},{\"key\":\"ord_112\",\"label\":\"ORD_112\"},{\"key\":\"ord_113\",\"label\":\"ORD_113\"},{\"key\":\"ord_114\",\"label\":\"ORD_114\"},{\"key\":\"ord_115\",\"label\":\"ORD_115\"},{\"key\":\"ord_116\",\"label\":\"ORD_116\"},{\"key\":\"ord_117\",\"label\":\"ORD_117\"},{\"key\":\"ord_118\",\"label\":\"ORD_118\"},{\"key\":\"ord_119\",\"label\":\"ORD_119\"}]}","answers":{"id":"call_13_0","name":"refund","arguments":"{\"order\":\"ord_11\",\"amount\":5}"},"failed":true,"call":"call_066517289880057e923a3a6af2cf","status":"ambiguous"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_11',3,'run_0665172898800509b4fb90c4624c','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_11',4,'run_0665172898800509b4fb90c4624c','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund. More than one order matches \\\"ord_11\\\". Which one do you mean?\\n1. ord_110 (ORD_110)\\n2. ord_111 (ORD_111)\\n3. ord_112 (ORD_112)\\n4. ord_113 (ORD_113)\\n5. ord_114 (ORD_114)\\n6. ord_115 (ORD_115)\\n7. ord_116 (ORD_116)\\n8. ord_117 (ORD_117)\\n9. ord_118 (ORD_118)\\n10. ord_119 (ORD_119)\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_103',0,'run_066517289880060c1fe7c3aecca1','{"role":"user","text":"Refund my last order"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_103',1,'run_066517289880060c1fe7c3aecca1','{"role":"model","requests":[{"id":"call_15_0","name":"refund","arguments":"{\"order\":\"ord_103\",\"amount\":5}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_103',2,'run_066517289880060c1fe7c3aecca1','{"role":"tool","text":"{\"status\":\"unconfirmed\",\"message\":\"Not done. The user has not chosen order ord_103. Ask them, and call again after they answer.\"}","answers":{"id":"call_15_0","name":"refund","arguments":"{\"order\":\"ord_103\",\"amount\":5}"},"failed":true,"call":"call_066517289880064c7bd1f654dceb","status":"unconfirmed"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_103',3,'run_066517289880060c1fe7c3aecca1','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_103',4,'run_066517289880060c1fe7c3aecca1','{"role":"note","text":"The user was shown this, in place of your last message: \"Please confirm: refund order ord_103 (ORD_103) with amount 5. Shall I go ahead?\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_104',0,'run_0665172898800709ffe94a448ed7','{"role":"user","text":"Refund ord_104"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_104',1,'run_0665172898800709ffe94a448ed7','{"role":"model","requests":[{"id":"call_17_0","name":"refund","arguments":"{\"order\":\"ord_104\",\"amount\":150}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_104',2,'run_0665172898800709ffe94a448ed7','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_066517289880074834e2b279918b\"}","answers":{"id":"call_17_0","name":"refund","arguments":"{\"order\":\"ord_104\",\"amount\":150}"},"failed":true,"call":"call_066517289880074834e2b279918b","status":"pending"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_104',3,'run_0665172898800709ffe94a448ed7','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_104',4,'run_0665172898800709ffe94a448ed7','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund order ord_104 (ORD_104) with amount 150. It is waiting for approval.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_105',0,'run_06651728988008a79811da932da6','{"role":"user","text":"Refund ord_105"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_105',1,'run_06651728988008a79811da932da6','{"role":"model","requests":[{"id":"call_19_0","name":"refund","arguments":"{\"order\":\"ord_105\",\"amount\":150}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_105',2,'run_06651728988008a79811da932da6','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_0665172898800828616c6ac7d5a9\"}","answers":{"id":"call_19_0","name":"refund","arguments":"{\"order\":\"ord_105\",\"amount\":150}"},"failed":true,"call":"call_0665172898800828616c6ac7d5a9","status":"pending"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_105',3,'run_06651728988008a79811da932da6','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_105',4,'run_06651728988008a79811da932da6','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund order ord_105 (ORD_105) with amount 150. It is waiting for approval.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_106',0,'run_06651728988009c2c4210cda795b','{"role":"user","text":"Refund ord_106"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_106',1,'run_06651728988009c2c4210cda795b','{"role":"model","requests":[{"id":"call_21_0","name":"refund","arguments":"{\"order\":\"ord_106\",\"amount\":150}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_106',2,'run_06651728988009c2c4210cda795b','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_06651728988009e27bbbfa462804\"}","answers":{"id":"call_21_0","name":"refund","arguments":"{\"order\":\"ord_106\",\"amount\":150}"},"failed":true,"call":"call_06651728988009e27bbbfa462804","status":"pending"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_106',3,'run_06651728988009c2c4210cda795b','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_106',4,'run_06651728988009c2c4210cda795b','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund order ord_106 (ORD_106) with amount 150. It is waiting for approval.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_107',0,'run_0665172898800aaeadd6ee36ed5b','{"role":"user","text":"Refund ord_107"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_107',1,'run_0665172898800aaeadd6ee36ed5b','{"role":"model","requests":[{"id":"call_23_0","name":"refund","arguments":"{\"order\":\"ord_107\",\"amount\":150}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_107',2,'run_0665172898800aaeadd6ee36ed5b','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_0665172898800aca46a182099302\"}","answers":{"id":"call_23_0","name":"refund","arguments":"{\"order\":\"ord_107\",\"amount\":150}"},"failed":true,"call":"call_0665172898800aca46a182099302","status":"pending"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_107',3,'run_0665172898800aaeadd6ee36ed5b','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_107',4,'run_0665172898800aaeadd6ee36ed5b','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund order ord_107 (ORD_107) with amount 150. It is waiting for approval.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_108',0,'run_0665172898800b865c7e384d76d9','{"role":"user","text":"Refund ord_108"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_108',1,'run_0665172898800b865c7e384d76d9','{"role":"model","requests":[{"id":"call_25_0","name":"refund","arguments":"{\"order\":\"ord_108\",\"amount\":5}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_108',2,'run_0665172898800b865c7e384d76d9','{"role":"tool","text":"{\"status\":\"unknown\",\"message\":\"It is not known whether this happened. Do not repeat it: a person has to check.\"}","answers":{"id":"call_25_0","name":"refund","arguments":"{\"order\":\"ord_108\",\"amount\":5}"},"failed":true,"call":"call_0665172898800bc487f865a60907","status":"unknown"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_108',3,'run_0665172898800b865c7e384d76d9','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_108',4,'run_0665172898800b865c7e384d76d9','{"role":"note","text":"The user was shown this, in place of your last message: \"We cannot tell yet whether this went through: refund order ord_108 (ORD_108) with amount 5. Someone will check.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_109',0,'run_0665172898800c46a45423a4b3e7','{"role":"user","text":"Refund ord_109"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_109',1,'run_0665172898800c46a45423a4b3e7','{"role":"model","requests":[{"id":"call_27_0","name":"refund","arguments":"{\"order\":\"ord_109\",\"amount\":5}"}]}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_109',2,'run_0665172898800c46a45423a4b3e7','{"role":"tool","text":"{\"status\":\"failed\",\"message\":\"The card has expired.\",\"result\":{\"error\":\"The card has expired.\"}}","answers":{"id":"call_27_0","name":"refund","arguments":"{\"order\":\"ord_109\",\"amount\":5}"},"failed":true,"call":"call_0665172898800ccda0aeca366460","status":"failed"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_109',3,'run_0665172898800c46a45423a4b3e7','{"role":"model","text":"Done, señor."}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_109',4,'run_0665172898800c46a45423a4b3e7','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund order ord_109 (ORD_109) with amount 5. The card has expired.\"","failed":true}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_110',0,'run_0665172898800d70aa9e3a0e067c','{"role":"user","text":"Refund ord_110"}',1800000000.0);
INSERT INTO "groundcall_messages" VALUES('ord_110',1,'run_0665172898800d70aa9e3a0e067c','{"role":"model","requests":[{"id":"call_29_0","name":"refund","arguments":"{\"order\":\"ord_110\",\"amount\":5}"}]}',1800000000.0);
CREATE TABLE groundcall_outbox (
	call TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	due DOUBLE NOT NULL, 
	failures INTEGER NOT NULL, 
	PRIMARY KEY (call)
);
INSERT INTO "groundcall_outbox" VALUES('call_066517289880074834e2b279918b','refund',0.0,0);
CREATE TABLE groundcall_runs (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	status TEXT NOT NULL, 
	request TEXT, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_runs" VALUES('run_06647639dd8000c6759e4d0a447d','ord_100','needs_approval',NULL,'{"format":1,"id":"run_06647639dd8000c6759e4d0a447d","conversation":"ord_100","status":"needs_approval","text":"Not done yet: refund order ord_100 (ORD_100) with amount 150. It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund order ord_100 (ORD_100) with amount 150. It is waiting for approval.","kind":"pending","call":"call_06647639dd800021a543f566cd62","action":"refund order ord_100 (ORD_100) with amount 150"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-07T08:00:00Z","ended_at":"2027-01-07T08:00:00Z","phase":"ended","delivered":[{"text":"Not done yet: refund order ord_100 (ORD_100) with amount 150. It is waiting for approval.","at":"2027-01-07T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_06651728988000e8e11d089bc7dd','ord_101','completed','request 601652f687eea85d3d565abb46f9e75b','{"format":1,"id":"run_06651728988000e8e11d089bc7dd","conversation":"ord_101","status":"completed","text":"Done, señor.","model_text":"Done, señor.","usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Done, señor.","at":"2027-01-15T08:00:00Z","position":4}],"input_digest":"request 1c6aa96eea3c1d9e25d7c6a53ae06a00"}');
INSERT INTO "groundcall_runs" VALUES('run_066517289880014a3632f09b03a5','ord_101','needs_input',NULL,'{"format":1,"id":"run_066517289880014a3632f09b03a5","conversation":"ord_101","status":"needs_input","text":"This was already done, so I have not done it again: refund order ord_101 (ORD_101) with amount 60.50. Shall I do it a second time?","model_text":"Done, señor.","notices":[{"text":"This was already done, so I have not done it again: refund order ord_101 (ORD_101) with amount 60.50. Shall I do it a second time?","kind":"duplicate","call":"call_0665172898800183f1a85fb0dd69","asks":"confirm","action":"refund order ord_101 (ORD_101) with amount 60.50"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"This was already done, so I have not done it again: refund order ord_101 (ORD_101) with amount 60.50. Shall I do it a second time?","at":"2027-01-15T08:00:00Z","position":8}]}');
INSERT INTO "groundcall_runs" VALUES('run_06651728988002b71a859abe435a','ord_102','failed',NULL,'{"format":1,"id":"run_06651728988002b71a859abe435a","conversation":"ord_102","status":"failed","text":"Not done: refund. Something went wrong on our side.","model_text":"Done, señor.","notices":[{"text":"Not done: refund. Something went wrong on our side.","kind":"invalid","call":"call_0665172898800203dd73d0745235","action":"refund"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done: refund. Something went wrong on our side.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_066517289880032baabfa3520136','ord_102','failed',NULL,'{"format":1,"id":"run_066517289880032baabfa3520136","conversation":"ord_102","status":"failed","text":"Not done: refund order ord_102 (ORD_102) with amount 999. That is more than the order''s total.","model_text":"Done, señor.","notices":[{"text":"Not done: refund order ord_102 (ORD_102) with amount 999. That is more than the order''s total.","kind":"rejected","call":"call_06651728988003622ec4c3033030","action":"refund order ord_102 (ORD_102) with amount 999"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done: refund order ord_102 (ORD_102) with amount 999. That is more than the order''s total.","at":"2027-01-15T08:00:00Z","position":9}]}');
INSERT INTO "groundcall_runs" VALUES('run_06651728988004920b3b05c98209','ord_999','needs_input',NULL,'{"format":1,"id":"run_06651728988004920b3b05c98209","conversation":"ord_999","status":"needs_input","text":"Not done: refund. I could not find the order \"ord_999\".","model_text":"Done, señor.","notices":[{"text":"Not done: refund. I could not find the order \"ord_999\".","kind":"unresolved","call":"call_06651728988004809e17af661af4","action":"refund"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done: refund. I could not find the order \"ord_999\".","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_0665172898800509b4fb90c4624c','ord_11','needs_input',NULL,'{"format":1,"id":"run_0665172898800509b4fb90c4624c","conversation":"ord_11","status":"needs_input","text":"Not done: refund. More than one order matches \"ord_11\". Which one do you mean?\n1. ord_110 (ORD_110)\n2. ord_111 (ORD_111)\n3. ord_112 (ORD_112)\n4. ord_113 (ORD_113)\n5. ord_114 (ORD_114)\n6. ord_115 (ORD_115)\n7. ord_116 (ORD_116)\n8. ord_117 (ORD_117)\n9. ord_118 (ORD_118)\n10. ord_119 (ORD_119)","model_text":"Done, señor.","notices":[{"text":"Not done: refund. More than one order matches \"ord_11\". Which one do you mean?\n1. ord_110 (ORD_110)\n2. ord_111 (ORD_111)\n3. ord_112 (ORD_112)\n4. ord_113 (ORD_113)\n5. ord_114 (ORD_114)\n6. ord_115 (ORD_115)\n7. ord_116 (ORD_116)\n8. ord_117 (ORD_117)\n9. ord_118 (ORD_118)\n10. ord_119 (ORD_119)","kind":"ambiguous","call":"call_066517289880057e923a3a6af2cf","candidates":[{"key":"ord_110","label":"ORD_110"},{"key":"ord_111","label":"ORD_111"},{"key":"ord_112","label":"ORD_112"},{"key":"ord_113","label":"ORD_113"},{"key":"ord_114","label":"ORD_114"},{"key":"ord_115","label":"ORD_115"},{"key":"ord_116","label":"ORD_116"},{"key":"ord_117","label":"ORD_117"},{"key":"ord_118","label":"ORD_118"},{"key":"ord_119","label":"ORD_119"}],"asks":"choose","action":"refund"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done: refund. More than one order matches \"ord_11\". Which one do you mean?\n1. ord_110 (ORD_110)\n2. ord_111 (ORD_111)\n3. ord_112 (ORD_112)\n4. ord_113 (ORD_113)\n5. ord_114 (ORD_114)\n6. ord_115 (ORD_115)\n7. ord_116 (ORD_116)\n8. ord_117 (ORD_117)\n9. ord_118 (ORD_118)\n10. ord_119 (ORD_119)","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_066517289880060c1fe7c3aecca1','ord_103','needs_input',NULL,'{"format":1,"id":"run_066517289880060c1fe7c3aecca1","conversation":"ord_103","status":"needs_input","text":"Please confirm: refund order ord_103 (ORD_103) with amount 5. Shall I go ahead?","model_text":"Done, señor.","notices":[{"text":"Please confirm: refund order ord_103 (ORD_103) with amount 5. Shall I go ahead?","kind":"unconfirmed","call":"call_066517289880064c7bd1f654dceb","asks":"confirm","action":"refund order ord_103 (ORD_103) with amount 5"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Please confirm: refund order ord_103 (ORD_103) with amount 5. Shall I go ahead?","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_0665172898800709ffe94a448ed7','ord_104','needs_approval',NULL,'{"format":1,"id":"run_0665172898800709ffe94a448ed7","conversation":"ord_104","status":"needs_approval","text":"Not done yet: refund order ord_104 (ORD_104) with amount 150. It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund order ord_104 (ORD_104) with amount 150. It is waiting for approval.","kind":"pending","call":"call_066517289880074834e2b279918b","action":"refund order ord_104 (ORD_104) with amount 150"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done yet: refund order ord_104 (ORD_104) with amount 150. It is waiting for approval.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_06651728988008a79811da932da6','ord_105','needs_approval',NULL,'{"format":1,"id":"run_06651728988008a79811da932da6","conversation":"ord_105","status":"needs_approval","text":"Not done yet: refund order ord_105 (ORD_105) with amount 150. It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund order ord_105 (ORD_105) with amount 150. It is waiting for approval.","kind":"pending","call":"call_0665172898800828616c6ac7d5a9","action":"refund order ord_105 (ORD_105) with amount 150"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done yet: refund order ord_105 (ORD_105) with amount 150. It is waiting for approval.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_06651728988009c2c4210cda795b','ord_106','needs_approval',NULL,'{"format":1,"id":"run_06651728988009c2c4210cda795b","conversation":"ord_106","status":"needs_approval","text":"Not done yet: refund order ord_106 (ORD_106) with amount 150. It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund order ord_106 (ORD_106) with amount 150. It is waiting for approval.","kind":"pending","call":"call_06651728988009e27bbbfa462804","action":"refund order ord_106 (ORD_106) with amount 150"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done yet: refund order ord_106 (ORD_106) with amount 150. It is waiting for approval.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_0665172898800aaeadd6ee36ed5b','ord_107','needs_approval',NULL,'{"format":1,"id":"run_0665172898800aaeadd6ee36ed5b","conversation":"ord_107","status":"needs_approval","text":"Not done yet: refund order ord_107 (ORD_107) with amount 150. It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund order ord_107 (ORD_107) with amount 150. It is waiting for approval.","kind":"pending","call":"call_0665172898800aca46a182099302","action":"refund order ord_107 (ORD_107) with amount 150"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done yet: refund order ord_107 (ORD_107) with amount 150. It is waiting for approval.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_0665172898800b865c7e384d76d9','ord_108','needs_review',NULL,'{"format":1,"id":"run_0665172898800b865c7e384d76d9","conversation":"ord_108","status":"needs_review","text":"We cannot tell yet whether this went through: refund order ord_108 (ORD_108) with amount 5. Someone will check.","model_text":"Done, señor.","notices":[{"text":"We cannot tell yet whether this went through: refund order ord_108 (ORD_108) with amount 5. Someone will check.","kind":"unknown","call":"call_0665172898800bc487f865a60907","action":"refund order ord_108 (ORD_108) with amount 5"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"We cannot tell yet whether this went through: refund order ord_108 (ORD_108) with amount 5. Someone will check.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_0665172898800c46a45423a4b3e7','ord_109','failed',NULL,'{"format":1,"id":"run_0665172898800c46a45423a4b3e7","conversation":"ord_109","status":"failed","text":"Not done: refund order ord_109 (ORD_109) with amount 5. The card has expired.","model_text":"Done, señor.","notices":[{"text":"Not done: refund order ord_109 (ORD_109) with amount 5. The card has expired.","kind":"failed","call":"call_0665172898800ccda0aeca366460","action":"refund order ord_109 (ORD_109) with amount 5"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","delivered":[{"text":"Not done: refund order ord_109 (ORD_109) with amount 5. The card has expired.","at":"2027-01-15T08:00:00Z","position":4}]}');
INSERT INTO "groundcall_runs" VALUES('run_0665172898800d70aa9e3a0e067c','ord_110','running',NULL,'{"format":1,"id":"run_0665172898800d70aa9e3a0e067c","conversation":"ord_110","model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z"}');
CREATE TABLE groundcall_setups (
	tool TEXT NOT NULL, 
	model TEXT NOT NULL, 
	prompt_version TEXT NOT NULL, 
	tool_version TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (tool, model, prompt_version, tool_version)
);
INSERT INTO "groundcall_setups" VALUES('refund','scripted','dd8a9e49','5c97b35f',1799308800.0);
CREATE TABLE groundcall_tags (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	call TEXT NOT NULL, 
	kept_until DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_tags" VALUES(1,'asked-at 2 ord_100','call_06647639dd800021a543f566cd62',NULL);
INSERT INTO "groundcall_tags" VALUES(2,'same 23888a11a8b2800b4b2a99fb988ab1be','call_06647639dd800021a543f566cd62',NULL);
INSERT INTO "groundcall_tags" VALUES(3,'same 74517acf1fa3fff3ccc15c75832ce070','call_06647639dd800021a543f566cd62',NULL);
INSERT INTO "groundcall_tags" VALUES(4,'same 23888a11a8b2800b4b2a99fb988ab1be/6e99bce64a1a6ceba60df6de601acbd6','call_06647639dd800021a543f566cd62',NULL);
INSERT INTO "groundcall_tags" VALUES(5,'same 74517acf1fa3fff3ccc15c75832ce070/f1273bc81d9e83d455e7563d2a1f2cfe','call_06647639dd800021a543f566cd62',NULL);
INSERT INTO "groundcall_tags" VALUES(6,'asked run_06647639dd8000c6759e4d0a447d 2 0 23888a11a8b2800b4b2a99fb988ab1be','call_06647639dd800021a543f566cd62',NULL);
INSERT INTO "groundcall_tags" VALUES(7,'record 9c6583b168a5490d5e53467331e631af','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(8,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(9,'same 78deb69094060accdfe9d5b5b0696b8a','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(10,'same 8f446f3d73b439bd3067d2f33dc0f992','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(11,'same 78deb69094060accdfe9d5b5b0696b8a/22ce9ae34d979a96e665557a82b22311','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(12,'same 8f446f3d73b439bd3067d2f33dc0f992/ddc1db5e0c1a7a4d33328dcde60fd912','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(13,'asked run_06651728988000e8e11d089bc7dd 2 0 78deb69094060accdfe9d5b5b0696b8a','call_066517289880005c1c5bd391ae02',NULL);
INSERT INTO "groundcall_tags" VALUES(14,'asked-at 2 ord_104','call_066517289880074834e2b279918b',NULL);
INSERT INTO "groundcall_tags" VALUES(15,'same 76a2b05b72d05011e5aa3d96574ab687','call_066517289880074834e2b279918b',NULL);
INSERT INTO "groundcall_tags" VALUES(16,'same d64883ea43c503ac82ae43793560c678','call_066517289880074834e2b279918b',NULL);
INSERT INTO "groundcall_tags" VALUES(17,'same 76a2b05b72d05011e5aa3d96574ab687/c81c61a09b869fb10e4b1237ccdb692c','call_066517289880074834e2b279918b',NULL);
INSERT INTO "groundcall_tags" VALUES(18,'same d64883ea43c503ac82ae43793560c678/4e03789d8ddc784bbbc60426e7e68209','call_066517289880074834e2b279918b',NULL);
INSERT INTO "groundcall_tags" VALUES(19,'asked run_0665172898800709ffe94a448ed7 2 0 76a2b05b72d05011e5aa3d96574ab687','call_066517289880074834e2b279918b',NULL);
INSERT INTO "groundcall_tags" VALUES(20,'asked-at 2 ord_105','call_0665172898800828616c6ac7d5a9',NULL);
INSERT INTO "groundcall_tags" VALUES(21,'same b9fea8c32e10935eeadbafed6bd33131','call_0665172898800828616c6ac7d5a9',NULL);
INSERT INTO "groundcall_tags" VALUES(22,'same 9270189a97ab625fe038c992d4303dd0','call_0665172898800828616c6ac7d5a9',NULL);
INSERT INTO "groundcall_tags" VALUES(23,'same b9fea8c32e10935eeadbafed6bd33131/7ba9b67b4a37cc80460650f1b5a28ec9','call_0665172898800828616c6ac7d5a9',NULL);
INSERT INTO "groundcall_tags" VALUES(24,'same 9270189a97ab625fe038c992d4303dd0/e78e3107e1666824d5bd81589e118550','call_0665172898800828616c6ac7d5a9',NULL);
INSERT INTO "groundcall_tags" VALUES(25,'asked run_06651728988008a79811da932da6 2 0 b9fea8c32e10935eeadbafed6bd33131','call_0665172898800828616c6ac7d5a9',NULL);
INSERT INTO "groundcall_tags" VALUES(26,'asked-at 2 ord_106','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(27,'same 918cda3b4afc1b0c256dbcf59b4f73a8','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(28,'same 2a4171950dd0bb80a943c471d903cb51','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(29,'same 918cda3b4afc1b0c256dbcf59b4f73a8/45eb2cd0a4ace698b9297eacec1ffd2f','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(30,'same 2a4171950dd0bb80a943c471d903cb51/1fded22f886bc4463b07d6ddde582d05','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(31,'asked run_06651728988009c2c4210cda795b 2 0 918cda3b4afc1b0c256dbcf59b4f73a8','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(32,'denied e775e131778a0af6f60cc9e58cedfa35','call_06651728988009e27bbbfa462804',NULL);
INSERT INTO "groundcall_tags" VALUES(33,'asked-at 2 ord_107','call_0665172898800aca46a182099302',NULL);
INSERT INTO "groundcall_tags" VALUES(34,'same 322b8578abdf1b1bfb33e3b6fadbf7e3','call_0665172898800aca46a182099302',NULL);
INSERT INTO "groundcall_tags" VALUES(35,'same 810d51620626ad03992208412b246f49','call_0665172898800aca46a182099302',NULL);
INSERT INTO "groundcall_tags" VALUES(36,'same 322b8578abdf1b1bfb33e3b6fadbf7e3/3803394124ea90d0b3836082e060224a','call_0665172898800aca46a182099302',NULL);
INSERT INTO "groundcall_tags" VALUES(37,'same 810d51620626ad03992208412b246f49/10e5a8d313b8b083590eb5d7911eadcb','call_0665172898800aca46a182099302',NULL);
INSERT INTO "groundcall_tags" VALUES(38,'asked run_0665172898800aaeadd6ee36ed5b 2 0 322b8578abdf1b1bfb33e3b6fadbf7e3','call_0665172898800aca46a182099302',NULL);
INSERT INTO "groundcall_tags" VALUES(39,'record c5a59ecb9743f30cbd17ca569a6e6e58','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(40,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(41,'same 321bf613c491c549fee3e92f09e2d2ff','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(42,'same 00ae801d08858d185d70113615c63b10','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(43,'same 321bf613c491c549fee3e92f09e2d2ff/dc70f005d64cb6f71d395e99b06bcd4e','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(44,'same 00ae801d08858d185d70113615c63b10/958dcca541acce33abe0c87f2de062a8','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(45,'asked run_0665172898800b865c7e384d76d9 2 0 321bf613c491c549fee3e92f09e2d2ff','call_0665172898800bc487f865a60907',NULL);
INSERT INTO "groundcall_tags" VALUES(46,'record ba95134f9e11d052efb67013eaefc8a5','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(47,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(48,'same ec6e784539f01c1a0337eb249f93ddc7','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(49,'same ec43d251935b317ab4e8ee819d6bded6','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(50,'same ec6e784539f01c1a0337eb249f93ddc7/e0ffd40982fb456d59655aecd370b661','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(51,'same ec43d251935b317ab4e8ee819d6bded6/61864571e87765cdfca21b3abcf3d95a','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(52,'asked run_0665172898800c46a45423a4b3e7 2 0 ec6e784539f01c1a0337eb249f93ddc7','call_0665172898800ccda0aeca366460',NULL);
INSERT INTO "groundcall_tags" VALUES(53,'record 3aebbf8ba907fcd7f9ee441653507dcf','call_0665172898800d15baab90c80eaa',NULL);
INSERT INTO "groundcall_tags" VALUES(54,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_0665172898800d15baab90c80eaa',NULL);
INSERT INTO "groundcall_tags" VALUES(55,'same dae6edf774ef553e7975f31267910aa2','call_0665172898800d15baab90c80eaa',NULL);
INSERT INTO "groundcall_tags" VALUES(56,'same de02a561bc61543761cdd60940af0e9c','call_0665172898800d15baab90c80eaa',NULL);
INSERT INTO "groundcall_tags" VALUES(57,'same dae6edf774ef553e7975f31267910aa2/b0fbd33ff67ae8169ef8b4b89bde9fb2','call_0665172898800d15baab90c80eaa',NULL);
INSERT INTO "groundcall_tags" VALUES(58,'same de02a561bc61543761cdd60940af0e9c/ebe758adbf5877d129405f3add0ae4e9','call_0665172898800d15baab90c80eaa',NULL);
INSERT INTO "groundcall_tags" VALUES(59,'asked run_0665172898800d70aa9e3a0e067c 2 0 dae6edf774ef553e7975f31267910aa2','call_0665172898800d15baab90c80eaa',NULL);
CREATE TABLE groundcall_tallies (
	span INTEGER NOT NULL, 
	hour INTEGER NOT NULL, 
	tool TEXT NOT NULL, 
	argument TEXT NOT NULL, 
	source TEXT NOT NULL, 
	model TEXT NOT NULL, 
	prompt_version TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	count BIGINT NOT NULL, 
	PRIMARY KEY (span, hour, tool, argument, source, model, prompt_version, outcome)
)
 WITHOUT ROWID

;
INSERT INTO "groundcall_tallies" VALUES(0,0,'refund','order','order','scripted','dd8a9e49','ambiguous',1);
INSERT INTO "groundcall_tallies" VALUES(0,0,'refund','order','order','scripted','dd8a9e49','resolved',11);
INSERT INTO "groundcall_tallies" VALUES(0,0,'refund','order','order','scripted','dd8a9e49','unresolved',1);
INSERT INTO "groundcall_tallies" VALUES(1,499808,'refund','order','order','scripted','dd8a9e49','resolved',1);
INSERT INTO "groundcall_tallies" VALUES(1,500000,'refund','order','order','scripted','dd8a9e49','ambiguous',1);
INSERT INTO "groundcall_tallies" VALUES(1,500000,'refund','order','order','scripted','dd8a9e49','resolved',10);
INSERT INTO "groundcall_tallies" VALUES(1,500000,'refund','order','order','scripted','dd8a9e49','unresolved',1);
INSERT INTO "groundcall_tallies" VALUES(24,499800,'refund','order','order','scripted','dd8a9e49','resolved',1);
INSERT INTO "groundcall_tallies" VALUES(24,499992,'refund','order','order','scripted','dd8a9e49','ambiguous',1);
INSERT INTO "groundcall_tallies" VALUES(24,499992,'refund','order','order','scripted','dd8a9e49','resolved',10);
INSERT INTO "groundcall_tallies" VALUES(24,499992,'refund','order','order','scripted','dd8a9e49','unresolved',1);
CREATE TABLE groundcall_totals (
	"key" TEXT NOT NULL, 
	sum TEXT NOT NULL, 
	unclear INTEGER NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE groundcall_version (
	version_num VARCHAR(32) NOT NULL, 
	PRIMARY KEY (version_num)
);
INSERT INTO "groundcall_version" VALUES('0002');
CREATE TABLE groundcall_watch (
	name TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "groundcall_watch" VALUES('cursor','{"format":1,"last":13,"missing":[]}');
INSERT INTO "groundcall_watch" VALUES('["refund","order","order"]','{"format":1,"detector":{"version":1,"total":[13,2],"climbs":[[0,0],[4,0],[5,1]],"falls":[[0,0],[6,2]],"drift":null},"count":13,"failures":[[4,5,1800000000.0,"call_06651728988004809e17af661af4","bfbde11e36b6"],[5,6,1800000000.0,"call_066517289880057e923a3a6af2cf","233ed5fa3069"]]}');
CREATE INDEX groundcall_conversations_updated_at ON groundcall_conversations (updated_at);
CREATE INDEX groundcall_runs_conversation ON groundcall_runs (conversation, id);
CREATE UNIQUE INDEX groundcall_runs_request ON groundcall_runs (request) WHERE request IS NOT NULL;
CREATE INDEX groundcall_runs_status ON groundcall_runs (status, id);
CREATE INDEX groundcall_calls_status ON groundcall_calls (status, id);
CREATE INDEX groundcall_calls_expires_at ON groundcall_calls (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX groundcall_calls_tool ON groundcall_calls (tool, id);
CREATE INDEX groundcall_calls_conversation ON groundcall_calls (conversation, turn, id);
CREATE INDEX groundcall_tags_call ON groundcall_tags (call);
CREATE INDEX groundcall_tags_kept_until ON groundcall_tags (kept_until) WHERE kept_until IS NOT NULL;
CREATE INDEX groundcall_tags_name ON groundcall_tags (name, id);
CREATE INDEX groundcall_amounts_total ON groundcall_amounts (total, until) WHERE until IS NOT NULL;
CREATE UNIQUE INDEX groundcall_definitions_digest ON groundcall_definitions (digest);
CREATE INDEX groundcall_facets_id ON groundcall_facets (id);
CREATE INDEX groundcall_outbox_tool ON groundcall_outbox (tool, due, call);
CREATE INDEX groundcall_locks_holder ON groundcall_locks (holder);
CREATE INDEX groundcall_lookups_conversation ON groundcall_lookups (conversation);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('groundcall_lookups',13);
COMMIT;
