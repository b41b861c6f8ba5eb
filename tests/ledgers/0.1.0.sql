BEGIN TRANSACTION;
CREATE TABLE groundcall_alerts (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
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
INSERT INTO "groundcall_calls" VALUES('call_066410c5f63ba1f74898e54f08da','ord_100',1,'run_066410c5f5f2ed8acbf5c7956b0d','refund','expired',NULL,'{"call":{"format":1,"id":"call_066410c5f63ba1f74898e54f08da","tool":"refund","status":"expired","arguments":{"order":"ord_100","amount":"150"},"message":"Not done: the request for approval expired.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_100","outcome":"resolved","source":"order","key":"ord_100","label":"ORD_100"}],"conversation":"ord_100","run":"run_066410c5f5f2ed8acbf5c7956b0d","scope":{"customer_id":"c_17"},"created_at":"2027-01-07T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-14T08:00:00Z","moves":[{"status":"expired","at":"2027-01-15T08:00:00Z"}],"provenance":"checked","turn":1,"step":2,"subjects":["ord_100"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"23888a11a8b2800b4b2a99fb988ab1be","locks":["record 3f4d6996abfce045c6cf8eeb39b4641d"],"records":["record 3f4d6996abfce045c6cf8eeb39b4641d"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f6bc60aa7ca0e0c0d85e','ord_101',1,'run_066410c5f6b6f4954aec72e9436c','refund','ok',NULL,'{"call":{"format":1,"id":"call_066410c5f6bc60aa7ca0e0c0d85e","tool":"refund","status":"ok","arguments":{"order":"ord_101","amount":"60.50"},"effect":"irreversible","lookups":[{"argument":"order","value":"ord_101","outcome":"resolved","source":"order","key":"ord_101","label":"ORD_101"}],"conversation":"ord_101","run":"run_066410c5f6b6f4954aec72e9436c","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","moves":[{"status":"ok","at":"2027-01-15T08:00:00Z"}],"provenance":"checked","result_json":"{\"paid\":\"60.50\"}","turn":1,"step":2,"subjects":["ord_101"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"78deb69094060accdfe9d5b5b0696b8a","locks":["record 9c6583b168a5490d5e53467331e631af"],"records":["record 9c6583b168a5490d5e53467331e631af"],"holder":"call_066410c5f6bc60aa7ca0e0c0d85e/lease_066410c5f6bf4bc635e7e4cfe9c2"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f6d5e5d0d43777daa760','ord_101',2,'run_066410c5f6d047e3da91aa645eac','refund','duplicate',NULL,'{"call":{"format":1,"id":"call_066410c5f6d5e5d0d43777daa760","tool":"refund","status":"duplicate","arguments":{"order":"ord_101","amount":"60.50"},"message":"Not done again: this was already done, with this result. Tell the user.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_101","outcome":"resolved","source":"order","key":"ord_101","label":"ORD_101"}],"conversation":"ord_101","run":"run_066410c5f6d047e3da91aa645eac","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","repeat_of":"call_066410c5f6bc60aa7ca0e0c0d85e","provenance":"checked","result_json":"{\"paid\":\"60.50\"}","turn":2,"step":6,"subjects":["ord_101"],"held":[":78deb69094060accdfe9d5b5b0696b8a"],"fingerprint":"78deb69094060accdfe9d5b5b0696b8a"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f6e508b5db17a63128f1','ord_102',1,'run_066410c5f6e28496ce317dbbafdb','refund','invalid',NULL,'{"call":{"format":1,"id":"call_066410c5f6e508b5db17a63128f1","tool":"refund","status":"invalid","arguments":{"order":"ord_102","amount":"lots"},"message":"The arguments are not valid: amount: Input should be a valid decimal. Correct them and call again.","effect":"irreversible","conversation":"ord_102","run":"run_066410c5f6e28496ce317dbbafdb","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"subjects":["ord_102"]}}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f6ec60bc017349265347','ord_102',2,'run_066410c5f6ea34085ba2e282de65','refund','rejected',NULL,'{"call":{"format":1,"id":"call_066410c5f6ec60bc017349265347","tool":"refund","status":"rejected","arguments":{"order":"ord_102","amount":"999"},"message":"That is more than the order''s total.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_102","outcome":"resolved","source":"order","key":"ord_102","label":"ORD_102"}],"conversation":"ord_102","run":"run_066410c5f6ea34085ba2e282de65","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":2,"step":7,"subjects":["ord_102"],"fingerprint":"204a4b0fe027df41b3d3b24c22a9eefd"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f6f8b2a251ce05dab56f','ord_999',1,'run_066410c5f6f6a8232f2046d6133a','refund','unresolved',NULL,'{"call":{"format":1,"id":"call_066410c5f6f8b2a251ce05dab56f","tool":"refund","status":"unresolved","arguments":{"order":"ord_999","amount":5},"message":"Not done. order: no order matches \"ord_999\". Look it up, or ask the user. Do not guess.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_999","outcome":"unresolved","source":"order"}],"conversation":"ord_999","run":"run_066410c5f6f6a8232f2046d6133a","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"subjects":["ord_999"]}}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f700d2f67802731986bc','ord_11',1,'run_066410c5f6fea351178b252c795e','refund','ambiguous',NULL,'{"call":{"format":1,"id":"call_066410c5f700d2f67802731986bc","tool":"refund","status":"ambiguous","arguments":{"order":"ord_11","amount":5},"message":"Not done. order: more than one order matches \"ord_11\". Ask the user which of did_you_mean they mean. Do not guess.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_11","outcome":"ambiguous","source":"order","candidates":[{"key":"ord_110","label":"ORD_110"},{"key":"ord_111","label":"ORD_111"},{"key":"ord_112","label":"ORD_112"},{"key":"ord_113","label":"ORD_113"},{"key":"ord_114","label":"ORD_114"},{"key":"ord_115","label":"ORD_115"},{"key":"ord_116","label":"ORD_116"},{"key":"ord_117","label":"ORD_117"},{"key":"ord_118","label":"ORD_118"},{"key":"ord_119","label":"ORD_119"}]}],"conversation":"ord_11","run":"run_066410c5f6fea351178b252c795e","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"subjects":["ord_11"]}}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f70bbdc4cbed39ffde87','ord_103',1,'run_066410c5f7095cf8306733091062','refund','unconfirmed',NULL,'{"call":{"format":1,"id":"call_066410c5f70bbdc4cbed39ffde87","tool":"refund","status":"unconfirmed","arguments":{"order":"ord_103","amount":"5"},"message":"Not done. The user has not chosen order ord_103. Ask them, and call again after they answer.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_103","outcome":"resolved","source":"order","key":"ord_103","label":"ORD_103"}],"conversation":"ord_103","run":"run_066410c5f7095cf8306733091062","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"subjects":["ord_103"],"held":["order:ord_103"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f714bf44e0ff5acb6830','ord_104',1,'run_066410c5f712f9b63f8c442dafa6','refund','pending',1800604800.0,'{"call":{"format":1,"id":"call_066410c5f714bf44e0ff5acb6830","tool":"refund","status":"pending","arguments":{"order":"ord_104","amount":"150"},"message":"Not done yet: it waits for approval. Tell the user, and do not call it again.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_104","outcome":"resolved","source":"order","key":"ord_104","label":"ORD_104"}],"conversation":"ord_104","run":"run_066410c5f712f9b63f8c442dafa6","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","provenance":"checked","turn":1,"step":2,"subjects":["ord_104"],"supplied":{"order":"ord_104","amount":150},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"76a2b05b72d05011e5aa3d96574ab687","locks":["record 8f052b8516bc3fc28c6c75601f50d42f"],"records":["record 8f052b8516bc3fc28c6c75601f50d42f"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f72c6e16290bd203ddaa','ord_105',1,'run_066410c5f729d0aa4c73e2bf8772','refund','approved',1800604800.0,'{"call":{"format":1,"id":"call_066410c5f72c6e16290bd203ddaa","tool":"refund","status":"approved","arguments":{"order":"ord_105","amount":"150"},"message":"Approved, and not done yet.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_105","outcome":"resolved","source":"order","key":"ord_105","label":"ORD_105"}],"conversation":"ord_105","run":"run_066410c5f729d0aa4c73e2bf8772","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","moves":[{"status":"approved","at":"2027-01-15T08:00:00Z","by":"maria@example.com","reason":"Checked."}],"provenance":"checked","turn":1,"step":2,"subjects":["ord_105"],"supplied":{"order":"ord_105","amount":150},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"b9fea8c32e10935eeadbafed6bd33131","locks":["record c6b48f1ed15923f2ad1c4ba8ea8493b0"],"records":["record c6b48f1ed15923f2ad1c4ba8ea8493b0"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f74199a118aadb2b4021','ord_106',1,'run_066410c5f73f5152ed7259edcdad','refund','denied',NULL,'{"call":{"format":1,"id":"call_066410c5f74199a118aadb2b4021","tool":"refund","status":"denied","arguments":{"order":"ord_106","amount":"150"},"message":"Not done: approval was denied. Checked.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_106","outcome":"resolved","source":"order","key":"ord_106","label":"ORD_106"}],"conversation":"ord_106","run":"run_066410c5f73f5152ed7259edcdad","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","moves":[{"status":"denied","at":"2027-01-15T08:00:00Z","by":"maria@example.com","reason":"Checked."}],"provenance":"checked","turn":1,"step":2,"subjects":["ord_106"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"918cda3b4afc1b0c256dbcf59b4f73a8","locks":["record 40757e90cd3d0aab8d625d8425a790c8"],"records":["record 40757e90cd3d0aab8d625d8425a790c8"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f7560ad58f1197532288','ord_107',1,'run_066410c5f75343762efedf393942','refund','cancelled',NULL,'{"call":{"format":1,"id":"call_066410c5f7560ad58f1197532288","tool":"refund","status":"cancelled","arguments":{"order":"ord_107","amount":"150"},"message":"Not done: the request was withdrawn.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_107","outcome":"resolved","source":"order","key":"ord_107","label":"ORD_107"}],"conversation":"ord_107","run":"run_066410c5f75343762efedf393942","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","expires_at":"2027-01-22T08:00:00Z","moves":[{"status":"cancelled","at":"2027-01-15T08:00:00Z","by":"maria@example.com","reason":"Checked."}],"provenance":"checked","turn":1,"step":2,"subjects":["ord_107"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"322b8578abdf1b1bfb33e3b6fadbf7e3","locks":["record df01d5a6a243bf6aea5114dcdde72e6a"],"records":["record df01d5a6a243bf6aea5114dcdde72e6a"]},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f76dc7b0856fc39511a1','ord_108',1,'run_066410c5f76a99d951b59e4e7121','refund','unknown',NULL,'{"call":{"format":1,"id":"call_066410c5f76dc7b0856fc39511a1","tool":"refund","status":"unknown","arguments":{"order":"ord_108","amount":"5"},"message":"It is not known whether this happened. Do not repeat it: a person has to check.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_108","outcome":"resolved","source":"order","key":"ord_108","label":"ORD_108"}],"conversation":"ord_108","run":"run_066410c5f76a99d951b59e4e7121","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","moves":[{"status":"unknown","at":"2027-01-15T08:00:00Z","reason":"it raised an unexpected error"}],"error":"ConnectionError","provenance":"checked","turn":1,"step":2,"subjects":["ord_108"],"supplied":{"order":"ord_108","amount":5},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"321bf613c491c549fee3e92f09e2d2ff","locks":["record c5a59ecb9743f30cbd17ca569a6e6e58"],"records":["record c5a59ecb9743f30cbd17ca569a6e6e58"],"holder":"call_066410c5f76dc7b0856fc39511a1/lease_066410c5f76fda1e8c85322468ca"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f78c8fc059dba1ce8376','ord_109',1,'run_066410c5f789ebbe6115dbb6b100','refund','failed',NULL,'{"call":{"format":1,"id":"call_066410c5f78c8fc059dba1ce8376","tool":"refund","status":"failed","arguments":{"order":"ord_109","amount":"5"},"message":"The card has expired.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_109","outcome":"resolved","source":"order","key":"ord_109","label":"ORD_109"}],"conversation":"ord_109","run":"run_066410c5f789ebbe6115dbb6b100","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","moves":[{"status":"failed","at":"2027-01-15T08:00:00Z"}],"provenance":"checked","result_json":"{\"error\":\"The card has expired.\"}","turn":1,"step":2,"subjects":["ord_109"],"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"ec6e784539f01c1a0337eb249f93ddc7","locks":["record ba95134f9e11d052efb67013eaefc8a5"],"records":["record ba95134f9e11d052efb67013eaefc8a5"],"holder":"call_066410c5f78c8fc059dba1ce8376/lease_066410c5f78ed3a69ec4712101ea"},"types":[["Decimal",["amount"]]]}');
INSERT INTO "groundcall_calls" VALUES('call_066410c5f7b9335005351a6e4b79','ord_110',1,'run_066410c5f7b65dd691b1a51230db','refund','running',NULL,'{"call":{"format":1,"id":"call_066410c5f7b9335005351a6e4b79","tool":"refund","status":"running","arguments":{"order":"ord_110","amount":"5"},"message":"It is in progress. Do not call it again.","effect":"irreversible","lookups":[{"argument":"order","value":"ord_110","outcome":"resolved","source":"order","key":"ord_110","label":"ORD_110"}],"conversation":"ord_110","run":"run_066410c5f7b65dd691b1a51230db","scope":{"customer_id":"c_17"},"created_at":"2027-01-15T08:00:00Z","started_at":"2027-01-15T08:00:00Z","provenance":"checked","turn":1,"step":2,"subjects":["ord_110"],"supplied":{"order":"ord_110","amount":5},"version":"b1a36881d03223394a6fc07bf52a771a","fingerprint":"dae6edf774ef553e7975f31267910aa2","locks":["record 3aebbf8ba907fcd7f9ee441653507dcf"],"records":["record 3aebbf8ba907fcd7f9ee441653507dcf"],"holder":"call_066410c5f7b9335005351a6e4b79/lease_066410c5f7bc9db17b7e8d1899c5"},"types":[["Decimal",["amount"]]]}');
CREATE TABLE groundcall_conversations (
	id TEXT NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_conversations" VALUES('ord_100',1799308800.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1799308800],"run":"run_066410c5f5f2ed8acbf5c7956b0d"}');
INSERT INTO "groundcall_conversations" VALUES('ord_101',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":2,"heard":[2,"",1800000000.0],"holds":{":78deb69094060accdfe9d5b5b0696b8a":{"turn":2,"shown":true}},"run":"run_066410c5f6d047e3da91aa645eac"}');
INSERT INTO "groundcall_conversations" VALUES('ord_102',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":2,"heard":[2,"",1800000000],"run":"run_066410c5f6ea34085ba2e282de65"}');
INSERT INTO "groundcall_conversations" VALUES('ord_999',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f6f6a8232f2046d6133a"}');
INSERT INTO "groundcall_conversations" VALUES('ord_11',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000.0],"holds":{"order:ord_110":{"turn":1,"shown":true},"order:ord_111":{"turn":1,"shown":true},"order:ord_112":{"turn":1,"shown":true},"order:ord_113":{"turn":1,"shown":true},"order:ord_114":{"turn":1,"shown":true},"order:ord_115":{"turn":1,"shown":true},"order:ord_116":{"turn":1,"shown":true},"order:ord_117":{"turn":1,"shown":true},"order:ord_118":{"turn":1,"shown":true},"order:ord_119":{"turn":1,"shown":true}},"run":"run_066410c5f6fea351178b252c795e"}');
INSERT INTO "groundcall_conversations" VALUES('ord_103',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000.0],"holds":{"order:ord_103":{"turn":1,"shown":true}},"run":"run_066410c5f7095cf8306733091062"}');
INSERT INTO "groundcall_conversations" VALUES('ord_104',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f712f9b63f8c442dafa6"}');
INSERT INTO "groundcall_conversations" VALUES('ord_105',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f729d0aa4c73e2bf8772"}');
INSERT INTO "groundcall_conversations" VALUES('ord_106',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f73f5152ed7259edcdad"}');
INSERT INTO "groundcall_conversations" VALUES('ord_107',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f75343762efedf393942"}');
INSERT INTO "groundcall_conversations" VALUES('ord_108',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f76a99d951b59e4e7121"}');
INSERT INTO "groundcall_conversations" VALUES('ord_109',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f789ebbe6115dbb6b100"}');
INSERT INTO "groundcall_conversations" VALUES('ord_110',1800000000.0,'{"format":1,"scope":{"customer_id":"c_17"},"turn":1,"heard":[1,"",1800000000],"run":"run_066410c5f7b65dd691b1a51230db"}');
CREATE TABLE groundcall_deliveries (
	alert TEXT NOT NULL, 
	destination TEXT NOT NULL, 
	PRIMARY KEY (alert, destination)
);
CREATE TABLE groundcall_locks (
	name TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	process TEXT, 
	until DOUBLE NOT NULL, 
	call TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "groundcall_locks" VALUES('record c5a59ecb9743f30cbd17ca569a6e6e58','call_066410c5f76dc7b0856fc39511a1/lease_066410c5f76fda1e8c85322468ca',NULL,0.0,'call_066410c5f76dc7b0856fc39511a1');
INSERT INTO "groundcall_locks" VALUES('conversation ord_110','run_066410c5f7b65dd691b1a51230db/lease_066410c5f7b6a134e1ee43f42bcd','elsewhere 1 1',1800000030.0,NULL);
INSERT INTO "groundcall_locks" VALUES('record 3aebbf8ba907fcd7f9ee441653507dcf','call_066410c5f7b9335005351a6e4b79/lease_066410c5f7bc9db17b7e8d1899c5','elsewhere 1 1',1800000030.0,'call_066410c5f7b9335005351a6e4b79');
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
INSERT INTO "groundcall_lookups" VALUES(1,1799308800.0,'call_066410c5f63ba1f74898e54f08da','ord_100','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(2,1800000000.0,'call_066410c5f6bc60aa7ca0e0c0d85e','ord_101','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(3,1800000000.0,'call_066410c5f6d5e5d0d43777daa760','ord_101','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(4,1800000000.0,'call_066410c5f6ec60bc017349265347','ord_102','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(5,1800000000.0,'call_066410c5f6f8b2a251ce05dab56f','ord_999','refund','order','order','scripted','dd8a9e49','5c97b35f','unresolved');
INSERT INTO "groundcall_lookups" VALUES(6,1800000000.0,'call_066410c5f700d2f67802731986bc','ord_11','refund','order','order','scripted','dd8a9e49','5c97b35f','ambiguous');
INSERT INTO "groundcall_lookups" VALUES(7,1800000000.0,'call_066410c5f70bbdc4cbed39ffde87','ord_103','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(8,1800000000.0,'call_066410c5f714bf44e0ff5acb6830','ord_104','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(9,1800000000.0,'call_066410c5f72c6e16290bd203ddaa','ord_105','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(10,1800000000.0,'call_066410c5f74199a118aadb2b4021','ord_106','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(11,1800000000.0,'call_066410c5f7560ad58f1197532288','ord_107','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(12,1800000000.0,'call_066410c5f76dc7b0856fc39511a1','ord_108','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(13,1800000000.0,'call_066410c5f78c8fc059dba1ce8376','ord_109','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
INSERT INTO "groundcall_lookups" VALUES(14,1800000000.0,'call_066410c5f7b9335005351a6e4b79','ord_110','refund','order','order','scripted','dd8a9e49','5c97b35f','resolved');
CREATE TABLE groundcall_messages (
	conversation TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	run TEXT, 
	body TEXT NOT NULL, 
	PRIMARY KEY (conversation, position)
);
INSERT INTO "groundcall_messages" VALUES('ord_100',0,'run_066410c5f5f2ed8acbf5c7956b0d','{"role":"user","text":"Refund ord_100"}');
INSERT INTO "groundcall_messages" VALUES('ord_100',1,'run_066410c5f5f2ed8acbf5c7956b0d','{"role":"model","requests":[{"id":"call_1_0","name":"refund","arguments":"{\"order\":\"ord_100\",\"amount\":150}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_100',2,'run_066410c5f5f2ed8acbf5c7956b0d','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_066410c5f63ba1f74898e54f08da\"}","answers":{"id":"call_1_0","name":"refund","arguments":"{\"order\":\"ord_100\",\"amount\":150}"},"failed":true,"call":"call_066410c5f63ba1f74898e54f08da","status":"pending"}');
INSERT INTO "groundcall_messages" VALUES('ord_100',3,'run_066410c5f5f2ed8acbf5c7956b0d','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_100',4,'run_066410c5f5f2ed8acbf5c7956b0d','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund (order: ord_100 (ORD_100), amount: 150). It is waiting for approval.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_101',0,'run_066410c5f6b6f4954aec72e9436c','{"role":"user","text":"Refund ord_101","attachments":[{"media_type":"image/png","data":"iVBORw=="}]}');
INSERT INTO "groundcall_messages" VALUES('ord_101',1,'run_066410c5f6b6f4954aec72e9436c','{"role":"model","requests":[{"id":"call_3_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_101',2,'run_066410c5f6b6f4954aec72e9436c','{"role":"tool","text":"{\"status\":\"ok\",\"result\":{\"paid\":\"60.50\"}}","answers":{"id":"call_3_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"},"call":"call_066410c5f6bc60aa7ca0e0c0d85e","status":"ok"}');
INSERT INTO "groundcall_messages" VALUES('ord_101',3,'run_066410c5f6b6f4954aec72e9436c','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_101',4,'run_066410c5f6d047e3da91aa645eac','{"role":"user","text":"Refund ord_101"}');
INSERT INTO "groundcall_messages" VALUES('ord_101',5,'run_066410c5f6d047e3da91aa645eac','{"role":"model","requests":[{"id":"call_5_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_101',6,'run_066410c5f6d047e3da91aa645eac','{"role":"tool","text":"{\"status\":\"duplicate\",\"message\":\"Not done again: this was already done, with this result. Tell the user.\",\"result\":{\"paid\":\"60.50\"}}","answers":{"id":"call_5_0","name":"refund","arguments":"{\"order\":\"ord_101\",\"amount\":\"60.50\"}"},"failed":true,"call":"call_066410c5f6d5e5d0d43777daa760","status":"duplicate"}');
INSERT INTO "groundcall_messages" VALUES('ord_101',7,'run_066410c5f6d047e3da91aa645eac','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_101',8,'run_066410c5f6d047e3da91aa645eac','{"role":"note","text":"The user was shown this, in place of your last message: \"Already done, and not repeated: refund (order: ord_101 (ORD_101), amount: 60.50). Do you want it done a second time?\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_102',0,'run_066410c5f6e28496ce317dbbafdb','{"role":"user","text":"Refund ord_102"}');
INSERT INTO "groundcall_messages" VALUES('ord_102',1,'run_066410c5f6e28496ce317dbbafdb','{"role":"model","requests":[{"id":"call_7_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":\"lots\"}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_102',2,'run_066410c5f6e28496ce317dbbafdb','{"role":"tool","text":"{\"status\":\"invalid\",\"message\":\"The arguments are not valid: amount: Input should be a valid decimal. Correct them and call again.\"}","answers":{"id":"call_7_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":\"lots\"}"},"failed":true,"call":"call_066410c5f6e508b5db17a63128f1","status":"invalid"}');
INSERT INTO "groundcall_messages" VALUES('ord_102',3,'run_066410c5f6e28496ce317dbbafdb','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_102',4,'run_066410c5f6e28496ce317dbbafdb','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund. The request was not valid.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_102',5,'run_066410c5f6ea34085ba2e282de65','{"role":"user","text":"Refund ord_102"}');
INSERT INTO "groundcall_messages" VALUES('ord_102',6,'run_066410c5f6ea34085ba2e282de65','{"role":"model","requests":[{"id":"call_9_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":999}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_102',7,'run_066410c5f6ea34085ba2e282de65','{"role":"tool","text":"{\"status\":\"rejected\",\"message\":\"That is more than the order''s total.\"}","answers":{"id":"call_9_0","name":"refund","arguments":"{\"order\":\"ord_102\",\"amount\":999}"},"failed":true,"call":"call_066410c5f6ec60bc017349265347","status":"rejected"}');
INSERT INTO "groundcall_messages" VALUES('ord_102',8,'run_066410c5f6ea34085ba2e282de65','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_102',9,'run_066410c5f6ea34085ba2e282de65','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund (order: ord_102 (ORD_102), amount: 999). That is more than the order''s total.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_999',0,'run_066410c5f6f6a8232f2046d6133a','{"role":"user","text":"Refund ord_999"}');
INSERT INTO "groundcall_messages" VALUES('ord_999',1,'run_066410c5f6f6a8232f2046d6133a','{"role":"model","requests":[{"id":"call_11_0","name":"refund","arguments":"{\"order\":\"ord_999\",\"amount\":5}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_999',2,'run_066410c5f6f6a8232f2046d6133a','{"role":"tool","text":"{\"status\":\"unresolved\",\"message\":\"Not done. order: no order matches \\\"ord_999\\\". Look it up, or ask the user. Do not guess.\"}","answers":{"id":"call_11_0","name":"refund","arguments":"{\"order\":\"ord_999\",\"amount\":5}"},"failed":true,"call":"call_066410c5f6f8b2a251ce05dab56f","status":"unresolved"}');
INSERT INTO "groundcall_messages" VALUES('ord_999',3,'run_066410c5f6f6a8232f2046d6133a','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_999',4,'run_066410c5f6f6a8232f2046d6133a','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund. No order matches \\\"ord_999\\\".\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_11',0,'run_066410c5f6fea351178b252c795e','{"role":"user","text":"Refund ord_11"}');
INSERT INTO "groundcall_messages" VALUES('ord_11',1,'run_066410c5f6fea351178b252c795e','{"role":"model","requests":[{"id":"call_13_0","name":"refund","arguments":"{\"order\":\"ord_11\",\"amount\":5}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_11',2,'run_066410c5f6fea351178b252c795e','{"role":"tool","text":"{\"status\":\"ambiguous\",\"message\":\"Not done. order: more than one order matches \\\"ord_11\\\". Ask the user which of did_you_mean they mean. Do not guess.\",\"did_you_mean\":[{\"key\":\"ord_110\",\"label\":\"ORD_110\"},{\"key\":\"ord_111\",\"label\":\"ORD_111\"},{\"key\":\"ord_112\",\"label\":\"ORD_112\"},{\"key\":\"ord_113\",\"label\":\"ORD_113\"},{\"key\":\"ord_114\",\"label\":\"ORD_114\"},{\"key\":\"ord_115\",\"label\":\"ORD_115\"},{\"key\":\"ord_116\",\"label\":\"ORD_116\"},{\"key\":\"ord_117\",\"label\":\"ORD_117\"},{\"key\":\"ord_118\",\"label\":\"ORD_118\"},{\"key\":\"ord_119\",\"label\":\"ORD_119\"}]}","answers":{"id":"call_13_0","name":"refund","arguments":"{\"order\":\"ord_11\",\"amount\":5}"},"failed":true,"call":"call_066410c5f700d2f67802731986bc","status":"ambiguous"}');
INSERT INTO "groundcall_messages" VALUES('ord_11',3,'run_066410c5f6fea351178b252c795e','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_11',4,'run_066410c5f6fea351178b252c795e','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund. More than one order matches \\\"ord_11\\\". Which do you mean?\\n- ord_110 (ORD_110)\\n- ord_111 (ORD_111)\\n- ord_112 (ORD_112)\\n- ord_113 (ORD_113)\\n- ord_114 (ORD_114)\\n- ord_115 (ORD_115)\\n- ord_116 (ORD_116)\\n- ord_117 (ORD_117)\\n- ord_118 (ORD_118)\\n- ord_119 (ORD_119)\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_103',0,'run_066410c5f7095cf8306733091062','{"role":"user","text":"Refund my last order"}');
INSERT INTO "groundcall_messages" VALUES('ord_103',1,'run_066410c5f7095cf8306733091062','{"role":"model","requests":[{"id":"call_15_0","name":"refund","arguments":"{\"order\":\"ord_103\",\"amount\":5}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_103',2,'run_066410c5f7095cf8306733091062','{"role":"tool","text":"{\"status\":\"unconfirmed\",\"message\":\"Not done. The user has not chosen order ord_103. Ask them, and call again after they answer.\"}","answers":{"id":"call_15_0","name":"refund","arguments":"{\"order\":\"ord_103\",\"amount\":5}"},"failed":true,"call":"call_066410c5f70bbdc4cbed39ffde87","status":"unconfirmed"}');
INSERT INTO "groundcall_messages" VALUES('ord_103',3,'run_066410c5f7095cf8306733091062','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_103',4,'run_066410c5f7095cf8306733091062','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund (order: ord_103 (ORD_103), amount: 5). Go ahead?\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_104',0,'run_066410c5f712f9b63f8c442dafa6','{"role":"user","text":"Refund ord_104"}');
INSERT INTO "groundcall_messages" VALUES('ord_104',1,'run_066410c5f712f9b63f8c442dafa6','{"role":"model","requests":[{"id":"call_17_0","name":"refund","arguments":"{\"order\":\"ord_104\",\"amount\":150}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_104',2,'run_066410c5f712f9b63f8c442dafa6','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_066410c5f714bf44e0ff5acb6830\"}","answers":{"id":"call_17_0","name":"refund","arguments":"{\"order\":\"ord_104\",\"amount\":150}"},"failed":true,"call":"call_066410c5f714bf44e0ff5acb6830","status":"pending"}');
INSERT INTO "groundcall_messages" VALUES('ord_104',3,'run_066410c5f712f9b63f8c442dafa6','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_104',4,'run_066410c5f712f9b63f8c442dafa6','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund (order: ord_104 (ORD_104), amount: 150). It is waiting for approval.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_105',0,'run_066410c5f729d0aa4c73e2bf8772','{"role":"user","text":"Refund ord_105"}');
INSERT INTO "groundcall_messages" VALUES('ord_105',1,'run_066410c5f729d0aa4c73e2bf8772','{"role":"model","requests":[{"id":"call_19_0","name":"refund","arguments":"{\"order\":\"ord_105\",\"amount\":150}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_105',2,'run_066410c5f729d0aa4c73e2bf8772','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_066410c5f72c6e16290bd203ddaa\"}","answers":{"id":"call_19_0","name":"refund","arguments":"{\"order\":\"ord_105\",\"amount\":150}"},"failed":true,"call":"call_066410c5f72c6e16290bd203ddaa","status":"pending"}');
INSERT INTO "groundcall_messages" VALUES('ord_105',3,'run_066410c5f729d0aa4c73e2bf8772','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_105',4,'run_066410c5f729d0aa4c73e2bf8772','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund (order: ord_105 (ORD_105), amount: 150). It is waiting for approval.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_106',0,'run_066410c5f73f5152ed7259edcdad','{"role":"user","text":"Refund ord_106"}');
INSERT INTO "groundcall_messages" VALUES('ord_106',1,'run_066410c5f73f5152ed7259edcdad','{"role":"model","requests":[{"id":"call_21_0","name":"refund","arguments":"{\"order\":\"ord_106\",\"amount\":150}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_106',2,'run_066410c5f73f5152ed7259edcdad','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_066410c5f74199a118aadb2b4021\"}","answers":{"id":"call_21_0","name":"refund","arguments":"{\"order\":\"ord_106\",\"amount\":150}"},"failed":true,"call":"call_066410c5f74199a118aadb2b4021","status":"pending"}');
INSERT INTO "groundcall_messages" VALUES('ord_106',3,'run_066410c5f73f5152ed7259edcdad','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_106',4,'run_066410c5f73f5152ed7259edcdad','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund (order: ord_106 (ORD_106), amount: 150). It is waiting for approval.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_107',0,'run_066410c5f75343762efedf393942','{"role":"user","text":"Refund ord_107"}');
INSERT INTO "groundcall_messages" VALUES('ord_107',1,'run_066410c5f75343762efedf393942','{"role":"model","requests":[{"id":"call_23_0","name":"refund","arguments":"{\"order\":\"ord_107\",\"amount\":150}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_107',2,'run_066410c5f75343762efedf393942','{"role":"tool","text":"{\"status\":\"pending\",\"message\":\"Not done yet: it waits for approval. Tell the user, and do not call it again.\",\"call\":\"call_066410c5f7560ad58f1197532288\"}","answers":{"id":"call_23_0","name":"refund","arguments":"{\"order\":\"ord_107\",\"amount\":150}"},"failed":true,"call":"call_066410c5f7560ad58f1197532288","status":"pending"}');
INSERT INTO "groundcall_messages" VALUES('ord_107',3,'run_066410c5f75343762efedf393942','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_107',4,'run_066410c5f75343762efedf393942','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done yet: refund (order: ord_107 (ORD_107), amount: 150). It is waiting for approval.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_108',0,'run_066410c5f76a99d951b59e4e7121','{"role":"user","text":"Refund ord_108"}');
INSERT INTO "groundcall_messages" VALUES('ord_108',1,'run_066410c5f76a99d951b59e4e7121','{"role":"model","requests":[{"id":"call_25_0","name":"refund","arguments":"{\"order\":\"ord_108\",\"amount\":5}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_108',2,'run_066410c5f76a99d951b59e4e7121','{"role":"tool","text":"{\"status\":\"unknown\",\"message\":\"It is not known whether this happened. Do not repeat it: a person has to check.\"}","answers":{"id":"call_25_0","name":"refund","arguments":"{\"order\":\"ord_108\",\"amount\":5}"},"failed":true,"call":"call_066410c5f76dc7b0856fc39511a1","status":"unknown"}');
INSERT INTO "groundcall_messages" VALUES('ord_108',3,'run_066410c5f76a99d951b59e4e7121','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_108',4,'run_066410c5f76a99d951b59e4e7121','{"role":"note","text":"The user was shown this, in place of your last message: \"It is not known whether this happened: refund (order: ord_108 (ORD_108), amount: 5). A person has to check.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_109',0,'run_066410c5f789ebbe6115dbb6b100','{"role":"user","text":"Refund ord_109"}');
INSERT INTO "groundcall_messages" VALUES('ord_109',1,'run_066410c5f789ebbe6115dbb6b100','{"role":"model","requests":[{"id":"call_27_0","name":"refund","arguments":"{\"order\":\"ord_109\",\"amount\":5}"}]}');
INSERT INTO "groundcall_messages" VALUES('ord_109',2,'run_066410c5f789ebbe6115dbb6b100','{"role":"tool","text":"{\"status\":\"failed\",\"message\":\"The card has expired.\",\"result\":{\"error\":\"The card has expired.\"}}","answers":{"id":"call_27_0","name":"refund","arguments":"{\"order\":\"ord_109\",\"amount\":5}"},"failed":true,"call":"call_066410c5f78c8fc059dba1ce8376","status":"failed"}');
INSERT INTO "groundcall_messages" VALUES('ord_109',3,'run_066410c5f789ebbe6115dbb6b100','{"role":"model","text":"Done, señor."}');
INSERT INTO "groundcall_messages" VALUES('ord_109',4,'run_066410c5f789ebbe6115dbb6b100','{"role":"note","text":"The user was shown this, in place of your last message: \"Not done: refund (order: ord_109 (ORD_109), amount: 5). The card has expired.\"","failed":true}');
INSERT INTO "groundcall_messages" VALUES('ord_110',0,'run_066410c5f7b65dd691b1a51230db','{"role":"user","text":"Refund ord_110"}');
INSERT INTO "groundcall_messages" VALUES('ord_110',1,'run_066410c5f7b65dd691b1a51230db','{"role":"model","requests":[{"id":"call_29_0","name":"refund","arguments":"{\"order\":\"ord_110\",\"amount\":5}"}]}');
CREATE TABLE groundcall_runs (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	status TEXT NOT NULL, 
	request TEXT, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_runs" VALUES('run_066410c5f5f2ed8acbf5c7956b0d','ord_100','needs_approval',NULL,'{"format":1,"id":"run_066410c5f5f2ed8acbf5c7956b0d","conversation":"ord_100","status":"needs_approval","text":"Not done yet: refund (order: ord_100 (ORD_100), amount: 150). It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund (order: ord_100 (ORD_100), amount: 150). It is waiting for approval.","kind":"pending","call":"call_066410c5f63ba1f74898e54f08da"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-07T08:00:00Z","ended_at":"2027-01-07T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f6b6f4954aec72e9436c','ord_101','completed','request 601652f687eea85d3d565abb46f9e75b','{"format":1,"id":"run_066410c5f6b6f4954aec72e9436c","conversation":"ord_101","status":"completed","text":"Done, señor.","model_text":"Done, señor.","usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended","input_digest":"request 1c6aa96eea3c1d9e25d7c6a53ae06a00"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f6d047e3da91aa645eac','ord_101','needs_input',NULL,'{"format":1,"id":"run_066410c5f6d047e3da91aa645eac","conversation":"ord_101","status":"needs_input","text":"Already done, and not repeated: refund (order: ord_101 (ORD_101), amount: 60.50). Do you want it done a second time?","model_text":"Done, señor.","notices":[{"text":"Already done, and not repeated: refund (order: ord_101 (ORD_101), amount: 60.50). Do you want it done a second time?","kind":"duplicate","call":"call_066410c5f6d5e5d0d43777daa760"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f6e28496ce317dbbafdb','ord_102','failed',NULL,'{"format":1,"id":"run_066410c5f6e28496ce317dbbafdb","conversation":"ord_102","status":"failed","text":"Not done: refund. The request was not valid.","model_text":"Done, señor.","notices":[{"text":"Not done: refund. The request was not valid.","kind":"invalid","call":"call_066410c5f6e508b5db17a63128f1"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f6ea34085ba2e282de65','ord_102','failed',NULL,'{"format":1,"id":"run_066410c5f6ea34085ba2e282de65","conversation":"ord_102","status":"failed","text":"Not done: refund (order: ord_102 (ORD_102), amount: 999). That is more than the order''s total.","model_text":"Done, señor.","notices":[{"text":"Not done: refund (order: ord_102 (ORD_102), amount: 999). That is more than the order''s total.","kind":"rejected","call":"call_066410c5f6ec60bc017349265347"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f6f6a8232f2046d6133a','ord_999','needs_input',NULL,'{"format":1,"id":"run_066410c5f6f6a8232f2046d6133a","conversation":"ord_999","status":"needs_input","text":"Not done: refund. No order matches \"ord_999\".","model_text":"Done, señor.","notices":[{"text":"Not done: refund. No order matches \"ord_999\".","kind":"unresolved","call":"call_066410c5f6f8b2a251ce05dab56f"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f6fea351178b252c795e','ord_11','needs_input',NULL,'{"format":1,"id":"run_066410c5f6fea351178b252c795e","conversation":"ord_11","status":"needs_input","text":"Not done: refund. More than one order matches \"ord_11\". Which do you mean?\n- ord_110 (ORD_110)\n- ord_111 (ORD_111)\n- ord_112 (ORD_112)\n- ord_113 (ORD_113)\n- ord_114 (ORD_114)\n- ord_115 (ORD_115)\n- ord_116 (ORD_116)\n- ord_117 (ORD_117)\n- ord_118 (ORD_118)\n- ord_119 (ORD_119)","model_text":"Done, señor.","notices":[{"text":"Not done: refund. More than one order matches \"ord_11\". Which do you mean?\n- ord_110 (ORD_110)\n- ord_111 (ORD_111)\n- ord_112 (ORD_112)\n- ord_113 (ORD_113)\n- ord_114 (ORD_114)\n- ord_115 (ORD_115)\n- ord_116 (ORD_116)\n- ord_117 (ORD_117)\n- ord_118 (ORD_118)\n- ord_119 (ORD_119)","kind":"ambiguous","call":"call_066410c5f700d2f67802731986bc","candidates":[{"key":"ord_110","label":"ORD_110"},{"key":"ord_111","label":"ORD_111"},{"key":"ord_112","label":"ORD_112"},{"key":"ord_113","label":"ORD_113"},{"key":"ord_114","label":"ORD_114"},{"key":"ord_115","label":"ORD_115"},{"key":"ord_116","label":"ORD_116"},{"key":"ord_117","label":"ORD_117"},{"key":"ord_118","label":"ORD_118"},{"key":"ord_119","label":"ORD_119"}]}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f7095cf8306733091062','ord_103','needs_input',NULL,'{"format":1,"id":"run_066410c5f7095cf8306733091062","conversation":"ord_103","status":"needs_input","text":"Not done yet: refund (order: ord_103 (ORD_103), amount: 5). Go ahead?","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund (order: ord_103 (ORD_103), amount: 5). Go ahead?","kind":"unconfirmed","call":"call_066410c5f70bbdc4cbed39ffde87"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f712f9b63f8c442dafa6','ord_104','needs_approval',NULL,'{"format":1,"id":"run_066410c5f712f9b63f8c442dafa6","conversation":"ord_104","status":"needs_approval","text":"Not done yet: refund (order: ord_104 (ORD_104), amount: 150). It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund (order: ord_104 (ORD_104), amount: 150). It is waiting for approval.","kind":"pending","call":"call_066410c5f714bf44e0ff5acb6830"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f729d0aa4c73e2bf8772','ord_105','needs_approval',NULL,'{"format":1,"id":"run_066410c5f729d0aa4c73e2bf8772","conversation":"ord_105","status":"needs_approval","text":"Not done yet: refund (order: ord_105 (ORD_105), amount: 150). It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund (order: ord_105 (ORD_105), amount: 150). It is waiting for approval.","kind":"pending","call":"call_066410c5f72c6e16290bd203ddaa"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f73f5152ed7259edcdad','ord_106','needs_approval',NULL,'{"format":1,"id":"run_066410c5f73f5152ed7259edcdad","conversation":"ord_106","status":"needs_approval","text":"Not done yet: refund (order: ord_106 (ORD_106), amount: 150). It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund (order: ord_106 (ORD_106), amount: 150). It is waiting for approval.","kind":"pending","call":"call_066410c5f74199a118aadb2b4021"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f75343762efedf393942','ord_107','needs_approval',NULL,'{"format":1,"id":"run_066410c5f75343762efedf393942","conversation":"ord_107","status":"needs_approval","text":"Not done yet: refund (order: ord_107 (ORD_107), amount: 150). It is waiting for approval.","model_text":"Done, señor.","notices":[{"text":"Not done yet: refund (order: ord_107 (ORD_107), amount: 150). It is waiting for approval.","kind":"pending","call":"call_066410c5f7560ad58f1197532288"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f76a99d951b59e4e7121','ord_108','needs_review',NULL,'{"format":1,"id":"run_066410c5f76a99d951b59e4e7121","conversation":"ord_108","status":"needs_review","text":"It is not known whether this happened: refund (order: ord_108 (ORD_108), amount: 5). A person has to check.","model_text":"Done, señor.","notices":[{"text":"It is not known whether this happened: refund (order: ord_108 (ORD_108), amount: 5). A person has to check.","kind":"unknown","call":"call_066410c5f76dc7b0856fc39511a1"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f789ebbe6115dbb6b100','ord_109','failed',NULL,'{"format":1,"id":"run_066410c5f789ebbe6115dbb6b100","conversation":"ord_109","status":"failed","text":"Not done: refund (order: ord_109 (ORD_109), amount: 5). The card has expired.","model_text":"Done, señor.","notices":[{"text":"Not done: refund (order: ord_109 (ORD_109), amount: 5). The card has expired.","kind":"failed","call":"call_066410c5f78c8fc059dba1ce8376"}],"usage":{"requests":2},"model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z","ended_at":"2027-01-15T08:00:00Z","phase":"ended"}');
INSERT INTO "groundcall_runs" VALUES('run_066410c5f7b65dd691b1a51230db','ord_110','running',NULL,'{"format":1,"id":"run_066410c5f7b65dd691b1a51230db","conversation":"ord_110","model":"scripted","prompt_version":"dd8a9e49","created_at":"2027-01-15T08:00:00Z"}');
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
	PRIMARY KEY (id)
);
INSERT INTO "groundcall_tags" VALUES(1,'same 23888a11a8b2800b4b2a99fb988ab1be','call_066410c5f63ba1f74898e54f08da');
INSERT INTO "groundcall_tags" VALUES(2,'same 23888a11a8b2800b4b2a99fb988ab1be ord_100','call_066410c5f63ba1f74898e54f08da');
INSERT INTO "groundcall_tags" VALUES(3,'asked run_066410c5f5f2ed8acbf5c7956b0d 2 0 23888a11a8b2800b4b2a99fb988ab1be','call_066410c5f63ba1f74898e54f08da');
INSERT INTO "groundcall_tags" VALUES(4,'record 9c6583b168a5490d5e53467331e631af','call_066410c5f6bc60aa7ca0e0c0d85e');
INSERT INTO "groundcall_tags" VALUES(5,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_066410c5f6bc60aa7ca0e0c0d85e');
INSERT INTO "groundcall_tags" VALUES(6,'same 78deb69094060accdfe9d5b5b0696b8a','call_066410c5f6bc60aa7ca0e0c0d85e');
INSERT INTO "groundcall_tags" VALUES(7,'same 78deb69094060accdfe9d5b5b0696b8a ord_101','call_066410c5f6bc60aa7ca0e0c0d85e');
INSERT INTO "groundcall_tags" VALUES(8,'asked run_066410c5f6b6f4954aec72e9436c 2 0 78deb69094060accdfe9d5b5b0696b8a','call_066410c5f6bc60aa7ca0e0c0d85e');
INSERT INTO "groundcall_tags" VALUES(9,'same 76a2b05b72d05011e5aa3d96574ab687','call_066410c5f714bf44e0ff5acb6830');
INSERT INTO "groundcall_tags" VALUES(10,'same 76a2b05b72d05011e5aa3d96574ab687 ord_104','call_066410c5f714bf44e0ff5acb6830');
INSERT INTO "groundcall_tags" VALUES(11,'asked run_066410c5f712f9b63f8c442dafa6 2 0 76a2b05b72d05011e5aa3d96574ab687','call_066410c5f714bf44e0ff5acb6830');
INSERT INTO "groundcall_tags" VALUES(12,'same b9fea8c32e10935eeadbafed6bd33131','call_066410c5f72c6e16290bd203ddaa');
INSERT INTO "groundcall_tags" VALUES(13,'same b9fea8c32e10935eeadbafed6bd33131 ord_105','call_066410c5f72c6e16290bd203ddaa');
INSERT INTO "groundcall_tags" VALUES(14,'asked run_066410c5f729d0aa4c73e2bf8772 2 0 b9fea8c32e10935eeadbafed6bd33131','call_066410c5f72c6e16290bd203ddaa');
INSERT INTO "groundcall_tags" VALUES(15,'same 918cda3b4afc1b0c256dbcf59b4f73a8','call_066410c5f74199a118aadb2b4021');
INSERT INTO "groundcall_tags" VALUES(16,'same 918cda3b4afc1b0c256dbcf59b4f73a8 ord_106','call_066410c5f74199a118aadb2b4021');
INSERT INTO "groundcall_tags" VALUES(17,'asked run_066410c5f73f5152ed7259edcdad 2 0 918cda3b4afc1b0c256dbcf59b4f73a8','call_066410c5f74199a118aadb2b4021');
INSERT INTO "groundcall_tags" VALUES(18,'same 322b8578abdf1b1bfb33e3b6fadbf7e3','call_066410c5f7560ad58f1197532288');
INSERT INTO "groundcall_tags" VALUES(19,'same 322b8578abdf1b1bfb33e3b6fadbf7e3 ord_107','call_066410c5f7560ad58f1197532288');
INSERT INTO "groundcall_tags" VALUES(20,'asked run_066410c5f75343762efedf393942 2 0 322b8578abdf1b1bfb33e3b6fadbf7e3','call_066410c5f7560ad58f1197532288');
INSERT INTO "groundcall_tags" VALUES(21,'record c5a59ecb9743f30cbd17ca569a6e6e58','call_066410c5f76dc7b0856fc39511a1');
INSERT INTO "groundcall_tags" VALUES(22,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_066410c5f76dc7b0856fc39511a1');
INSERT INTO "groundcall_tags" VALUES(23,'same 321bf613c491c549fee3e92f09e2d2ff','call_066410c5f76dc7b0856fc39511a1');
INSERT INTO "groundcall_tags" VALUES(24,'same 321bf613c491c549fee3e92f09e2d2ff ord_108','call_066410c5f76dc7b0856fc39511a1');
INSERT INTO "groundcall_tags" VALUES(25,'asked run_066410c5f76a99d951b59e4e7121 2 0 321bf613c491c549fee3e92f09e2d2ff','call_066410c5f76dc7b0856fc39511a1');
INSERT INTO "groundcall_tags" VALUES(26,'record ba95134f9e11d052efb67013eaefc8a5','call_066410c5f78c8fc059dba1ce8376');
INSERT INTO "groundcall_tags" VALUES(27,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_066410c5f78c8fc059dba1ce8376');
INSERT INTO "groundcall_tags" VALUES(28,'same ec6e784539f01c1a0337eb249f93ddc7','call_066410c5f78c8fc059dba1ce8376');
INSERT INTO "groundcall_tags" VALUES(29,'same ec6e784539f01c1a0337eb249f93ddc7 ord_109','call_066410c5f78c8fc059dba1ce8376');
INSERT INTO "groundcall_tags" VALUES(30,'asked run_066410c5f789ebbe6115dbb6b100 2 0 ec6e784539f01c1a0337eb249f93ddc7','call_066410c5f78c8fc059dba1ce8376');
INSERT INTO "groundcall_tags" VALUES(31,'record 3aebbf8ba907fcd7f9ee441653507dcf','call_066410c5f7b9335005351a6e4b79');
INSERT INTO "groundcall_tags" VALUES(32,'scope 12f152f3d5d3063b4e1944d56d34ebd2','call_066410c5f7b9335005351a6e4b79');
INSERT INTO "groundcall_tags" VALUES(33,'same dae6edf774ef553e7975f31267910aa2','call_066410c5f7b9335005351a6e4b79');
INSERT INTO "groundcall_tags" VALUES(34,'same dae6edf774ef553e7975f31267910aa2 ord_110','call_066410c5f7b9335005351a6e4b79');
INSERT INTO "groundcall_tags" VALUES(35,'asked run_066410c5f7b65dd691b1a51230db 2 0 dae6edf774ef553e7975f31267910aa2','call_066410c5f7b9335005351a6e4b79');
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
INSERT INTO "groundcall_tallies" VALUES(0,0,'refund','order','order','scripted','dd8a9e49','resolved',12);
INSERT INTO "groundcall_tallies" VALUES(0,0,'refund','order','order','scripted','dd8a9e49','unresolved',1);
INSERT INTO "groundcall_tallies" VALUES(1,499808,'refund','order','order','scripted','dd8a9e49','resolved',1);
INSERT INTO "groundcall_tallies" VALUES(1,500000,'refund','order','order','scripted','dd8a9e49','ambiguous',1);
INSERT INTO "groundcall_tallies" VALUES(1,500000,'refund','order','order','scripted','dd8a9e49','resolved',11);
INSERT INTO "groundcall_tallies" VALUES(1,500000,'refund','order','order','scripted','dd8a9e49','unresolved',1);
INSERT INTO "groundcall_tallies" VALUES(24,499800,'refund','order','order','scripted','dd8a9e49','resolved',1);
INSERT INTO "groundcall_tallies" VALUES(24,499992,'refund','order','order','scripted','dd8a9e49','ambiguous',1);
INSERT INTO "groundcall_tallies" VALUES(24,499992,'refund','order','order','scripted','dd8a9e49','resolved',11);
INSERT INTO "groundcall_tallies" VALUES(24,499992,'refund','order','order','scripted','dd8a9e49','unresolved',1);
CREATE TABLE groundcall_version (
	version_num VARCHAR(32) NOT NULL, 
	PRIMARY KEY (version_num)
);
INSERT INTO "groundcall_version" VALUES('0001');
CREATE TABLE groundcall_watch (
	name TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "groundcall_watch" VALUES('cursor','{"format":1,"last":13,"missing":[]}');
INSERT INTO "groundcall_watch" VALUES('["refund","order","order"]','{"format":1,"detector":{"version":1,"total":[13,2],"climbs":[[0,0],[4,0],[5,1]],"falls":[[0,0],[6,2]],"drift":null},"count":13,"failures":[[4,5,1800000000.0,"call_066410c5f6f8b2a251ce05dab56f","bfbde11e36b6"],[5,6,1800000000.0,"call_066410c5f700d2f67802731986bc","233ed5fa3069"]]}');
CREATE INDEX groundcall_conversations_updated_at ON groundcall_conversations (updated_at);
CREATE INDEX groundcall_runs_conversation ON groundcall_runs (conversation, id);
CREATE INDEX groundcall_runs_status ON groundcall_runs (status, id);
CREATE UNIQUE INDEX groundcall_runs_request ON groundcall_runs (request) WHERE request IS NOT NULL;
CREATE INDEX groundcall_calls_conversation ON groundcall_calls (conversation, turn, id);
CREATE INDEX groundcall_calls_expires_at ON groundcall_calls (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX groundcall_calls_status ON groundcall_calls (status, id);
CREATE INDEX groundcall_tags_call ON groundcall_tags (call);
CREATE INDEX groundcall_tags_name ON groundcall_tags (name, id);
CREATE INDEX groundcall_locks_holder ON groundcall_locks (holder);
CREATE INDEX groundcall_lookups_conversation ON groundcall_lookups (conversation);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('groundcall_lookups',14);
COMMIT;
